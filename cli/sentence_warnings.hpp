// The warnings that translate, score and explain share. Each kind is given once, at its first
// sentence, so that a long input does not bury the results.
#pragma once

#include <string_view>

#include "seq2seq/translator.hpp"

namespace heed::cli {

class SentenceWarnings {
 public:
  explicit SentenceWarnings(const seq2seq::Translator& translator) : translator_(translator) {}

  /// Warns of characters that the model does not know. `place` is as in "val.en, line 3".
  void check_input(std::string_view place, const text::Ids& sentence);
  /// Warns if the search stopped the hypothesis before its <eos>.
  void check_output(std::string_view place, const text::Hypothesis& hypothesis);

 private:
  const seq2seq::Translator& translator_;
  bool warned_of_input_ = false;
  bool warned_of_output_ = false;
};

}  // namespace heed::cli
