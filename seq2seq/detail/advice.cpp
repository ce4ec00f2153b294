#include "seq2seq/detail/advice.hpp"

#include <algorithm>

namespace heed::seq2seq::detail {
namespace {

constexpr double clearly_worse = 0.05;  // nats a token; a smaller rise is often noise

}  // namespace

std::vector<std::string> plan_warnings(const TrainSettings& settings, Index total_steps,
                                       Index interval) {
  std::vector<std::string> warnings;
  if (total_steps < settings.warmup) {
    warnings.push_back(fmt::format(
        "the run will end at step {}, inside its warm-up of {} steps, so the learning rate never "
        "reaches --lr; train for longer, or lower --warmup or --batch-tokens",
        total_steps, settings.warmup));
  }
  const Index saves = (total_steps + interval - 1) / interval;
  if (saves < settings.average) {
    warnings.push_back(
        fmt::format("--average is {}, but the run saves only {} to average; lower --save-every",
                    settings.average, saves));
  }
  return warnings;
}

std::optional<std::string> overfitting_warning(const std::vector<LogRow>& log) {
  const auto best = std::ranges::min_element(log, {}, &LogRow::valid_loss);
  if (best == log.end() || !best->valid_loss) return std::nullopt;
  const auto is_worse = [&](const LogRow& row) {
    return row.valid_loss > *best->valid_loss + clearly_worse && row.loss < best->loss;
  };
  const auto first_two = std::adjacent_find(best, log.end(), [&](const LogRow& a, const LogRow& b) {
    return is_worse(a) && is_worse(b) && b.valid_loss >= a.valid_loss;
  });
  if (log.end() - first_two != 2) return std::nullopt;
  return fmt::format(
      "the model is overfitting: the training loss still falls, but the validation loss has risen "
      "from {:.3f} at step {} to {:.3f}; stop sooner, raise --dropout, or add data",
      *best->valid_loss, best->step, *log.back().valid_loss);
}

}  // namespace heed::seq2seq::detail
