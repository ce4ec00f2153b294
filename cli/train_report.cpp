#include "cli/train_report.hpp"

#include <algorithm>
#include <map>

#include "cli/progress.hpp"
#include "viz/charts.hpp"
#include "viz/figure.hpp"

namespace heed::cli {
namespace {

using Lines = std::vector<std::string>;

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// A line for each reason, with the first few places.
void add_skipped(const std::vector<text::SkippedLine>& skipped, Lines& lines) {
  constexpr Index most_named = 5;
  std::map<std::string, std::vector<Index>> by_reason;
  for (const text::SkippedLine& line : skipped) by_reason[line.reason].push_back(line.line);
  for (auto& [reason, places] : by_reason) {
    const Index count = std::ssize(places);
    places.resize(std::min(count, most_named));
    lines.push_back(fmt::format("  skipped {}, {}: line{} {}{}", count, reason,
                                count == 1 ? "" : "s", fmt::join(places, ", "),
                                count > most_named ? ", …" : ""));
  }
}

void add_data(std::string_view title, const seq2seq::DataReport& data, int width, Lines& lines) {
  lines.push_back(fmt::format("{}: {} from {}", title, counted(data.pairs, "pair"), data.origin));
  add_skipped(data.skipped, lines);
  lines.push_back(
      fmt::format("  tokens a sentence: source {:.1f} (longest {}), target {:.1f} (longest {})",
                  data.source.mean, data.source.longest, data.target.mean, data.target.longest));
  lines.push_back(shortened("  first source: " + data.first.source, width));
  lines.push_back(shortened("  first target: " + data.first.target, width));
}

}  // namespace

Lines plan_report(const seq2seq::TrainSettings& settings, const seq2seq::TrainPlan& plan,
                  int width) {
  Lines lines;
  add_data("Training", plan.training, width, lines);
  if (plan.validation.pairs > 0) {
    add_data("Validation", plan.validation, width, lines);
  } else {
    lines.emplace_back("Validation: none, so overfitting will not show");
  }
  const nn::TransformerConfig& config = plan.config;
  lines.push_back(fmt::format(
      "Model: {} parameters; {} + {} layers, d_model {}, {}, d_ff {}, {}-norm, {} tokens",
      plan.parameters, config.encoder_layers, config.decoder_layers, config.d_model,
      counted(config.heads, "head"), config.d_ff, settings.norm, config.vocab_size));
  lines.push_back(
      fmt::format("Run: {}, {} an epoch; the rate rises to {:g} by step {}, then falls ({})",
                  counted(plan.total_steps, "step"), plan.steps_per_epoch, settings.lr,
                  std::max<Index>(settings.warmup, 1), settings.schedule));
  if (settings.minutes > 0) {
    lines.push_back(fmt::format("  fitted to --minutes {:g}; --steps {} gives the same run again",
                                settings.minutes, plan.total_steps));
  }
  if (plan.steps_done == plan.total_steps) {
    lines.emplace_back("All those steps are done already.");
  } else if (plan.steps_done > 0) {
    lines.push_back(fmt::format("Resuming after step {}.", plan.steps_done));
  }
  return lines;
}

Lines validation_report(const seq2seq::LogRow& row, const std::vector<seq2seq::Sample>& samples,
                        int width) {
  const std::string valid =
      row.valid_loss ? fmt::format("  valid loss {:.4f}", *row.valid_loss) : "";
  Lines lines{fmt::format("step {}  epoch {}  loss {:.4f}{}  lr {:.2e}  {:.0f} tokens/s", row.step,
                          row.epoch, row.loss, valid, row.lr, row.target_tokens_per_second)};
  for (const seq2seq::Sample& sample : samples) {
    lines.push_back(shortened("  source  " + sample.source, width));
    lines.push_back(shortened("  target  " + sample.target, width));
    lines.push_back(shortened("  output  " + sample.output, width));
  }
  return lines;
}

std::string curves(const std::vector<seq2seq::LogRow>& log) {
  const bool few = log.size() <= 40;
  viz::Series training{.name = "training", .markers = few};
  viz::Series validation{.name = "validation", .markers = few};
  viz::Series rate{.markers = few};
  const auto add = [](viz::Series& series, Index step, double value) {
    series.x.push_back(step);
    series.y.push_back(value);
  };
  for (const seq2seq::LogRow& row : log) {
    add(training, row.step, row.loss);
    if (row.valid_loss) add(validation, row.step, *row.valid_loss);
    add(rate, row.step, row.lr);
  }
  std::vector<viz::Series> losses{training};
  if (!validation.x.empty()) losses.push_back(validation);
  const viz::Axis steps{.label = "step", .min = 0};
  return viz::panels(
      {viz::line_chart(losses,
                       {.title = "Loss", .x = steps, .y = {.label = "nats a token", .min = 0}}),
       viz::line_chart({rate}, {.title = "Learning rate",
                                .x = steps,
                                .y = {.label = "rate", .min = 0},
                                .height = 240})},
      {.columns = 1});
}

}  // namespace heed::cli
