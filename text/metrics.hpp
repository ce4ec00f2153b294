// How close translations are to their references, in per cent, over a whole test set.
// BLEU and chrF are sacreBLEU's and the error rates are jiwer's, each with its default settings.
#pragma once

#include <string>
#include <vector>

namespace heed::text {

/// How BLEU cuts a sentence into words.
enum class BleuTokenizer {
  v13a,       ///< "13a": at spaces, and around punctuation
  zh,         ///< also around each Chinese character
  none,       ///< at spaces only, for text that is tokenised already
  character,  ///< "char": every character is a word, for Japanese or Thai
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

/// WER: the fewest words to insert, delete or replace to turn the hypotheses into the references,
/// as a percentage of the references' words. Lower is better, and it can be above 100.
double word_error_rate(const std::vector<std::string>& hypotheses,
                       const std::vector<std::string>& references);

/// CER: the same for characters, the spaces between words included.
double character_error_rate(const std::vector<std::string>& hypotheses,
                            const std::vector<std::string>& references);

struct Scores {
  double bleu = 0;
  double chrf = 0;
  double exact = 0;
  double wer = 0;
  double cer = 0;
};

/// All five, against one or more sets of references: references[r][i] is right for hypotheses[i].
/// BLEU may match any of a sentence's references. The others take the one that is closest to it.
Scores corpus_scores(const std::vector<std::string>& hypotheses,
                     const std::vector<std::vector<std::string>>& references,
                     BleuTokenizer tokenizer = BleuTokenizer::v13a);

}  // namespace heed::text
