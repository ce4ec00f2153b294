#include "cli/sentence_warnings.hpp"

#include "cli/output.hpp"
#include "text/warnings.hpp"

namespace heed::cli {

void SentenceWarnings::check_input(std::string_view place, const text::Ids& sentence) {
  if (warned_of_input_) return;
  if (const auto warning = text::character_warning(translator_.model().tokenizer, sentence)) {
    warn(fmt::format("{}: {} (later cases are not reported)", place, *warning));
    warned_of_input_ = true;
  }
}

void SentenceWarnings::check_output(std::string_view place, const text::Hypothesis& hypothesis) {
  const bool reached_eos = hypothesis.length > std::ssize(hypothesis.tokens);
  if (warned_of_output_ || reached_eos || hypothesis.length == 0) return;
  const nn::TransformerConfig& config = translator_.model().transformer.config();
  const bool out_of_positions =
      config.positions == nn::Positions::learned && hypothesis.length == config.max_positions;
  warn(fmt::format("{}: the output was cut off after {} token{}; {} (later cases are not reported)",
                   place, hypothesis.length, hypothesis.length == 1 ? "" : "s",
                   out_of_positions ? "the model has learned no more positions"
                                    : "raise --max-length to allow more"));
  warned_of_output_ = true;
}

}  // namespace heed::cli
