// How close translations are to their references, from 0 to 100, over a whole test set.
// BLEU and chrF are sacreBLEU's, with its default settings and one reference a sentence.
#pragma once

#include <string>
#include <vector>

namespace heed::text {

/// How BLEU cuts a sentence into words.
enum class BleuTokenizer {
  v13a,  ///< "13a": at spaces, and around punctuation
  zh,    ///< also around each Chinese character
  none,  ///< at spaces only, for text that is tokenised already
};

/// BLEU (Papineni et al. 2002): the geometric mean of the shares of 1- to 4-word sequences that the
/// reference has too, lowered if the hypotheses are shorter than the references.
double bleu(const std::vector<std::string>& hypotheses, const std::vector<std::string>& references,
            BleuTokenizer tokenizer = BleuTokenizer::v13a);

/// chrF (Popović 2015): the F-score of 1- to 6-character sequences, spaces left out, with recall
/// counting twice as much as precision.
double chrf(const std::vector<std::string>& hypotheses, const std::vector<std::string>& references);

/// The percentage of hypotheses that equal their reference.
double exact_match(const std::vector<std::string>& hypotheses,
                   const std::vector<std::string>& references);

}  // namespace heed::text
