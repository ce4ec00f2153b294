#include "seq2seq/detail/report.hpp"

#include <map>

#include "base/printable.hpp"

namespace heed::seq2seq::detail {
namespace {

using base::counted;
using Lines = std::vector<std::string>;

/// A line for each reason, with the first few places.
void add_skipped(const std::vector<text::SkippedLine>& skipped, Lines& lines) {
  std::map<std::string, std::vector<Index>> by_reason;
  for (const text::SkippedLine& line : skipped) by_reason[line.reason].push_back(line.line);
  for (const auto& [reason, places] : by_reason) {
    lines.push_back(
        fmt::format("  skipped {}, {}: {}", places.size(), reason, base::line_list(places)));
  }
}

void add_data(std::string_view title, const DataReport& data, Lines& lines) {
  constexpr int width = 160;
  lines.push_back(fmt::format("{}: {} from {}", title, counted(data.pairs, "pair"), data.origin));
  add_skipped(data.skipped, lines);
  lines.push_back(
      fmt::format("  tokens a sentence: source {:.1f} (longest {}), target {:.1f} (longest {})",
                  data.source.mean, data.source.longest, data.target.mean, data.target.longest));
  lines.push_back(base::shortened("  first source: " + data.first.source, width));
  lines.push_back(base::shortened("  first target: " + data.first.target, width));
}

}  // namespace

Lines describe(const TrainingData& data, const nn::Transformer& model) {
  Lines lines;
  add_data("Training", data.training.report, lines);
  if (data.validation.report.pairs > 0) {
    add_data("Validation", data.validation.report, lines);
  } else {
    lines.emplace_back("Validation: none, so overfitting will not show");
  }
  const nn::TransformerConfig& config = model.config();
  const char* norm = config.norm == nn::Norm::post ? "post-norm" : "pre-norm";
  lines.push_back(
      fmt::format("Model: {} parameters; {} + {} layers, d_model {}, {}, d_ff {}, {}, {} tokens",
                  model.parameter_count(), config.encoder_layers, config.decoder_layers,
                  config.d_model, counted(config.heads, "head"), config.d_ff,
                  config.norm == nn::Norm::none ? "no norm" : norm, config.vocab_size));
  return lines;
}

}  // namespace heed::seq2seq::detail
