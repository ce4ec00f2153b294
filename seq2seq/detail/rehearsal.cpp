#include "seq2seq/detail/rehearsal.hpp"

#include <algorithm>

#include "seq2seq/detail/learner.hpp"

namespace heed::seq2seq::detail {

Pace rehearse(const TrainSettings& settings, const TrainingData& data,
              const std::filesystem::path& scratch) {
  const double allowed = std::min(0.03 * 60 * settings.minutes, 20.0);
  Learner learner(settings, data, [](Index) { return 0.0; });

  const Stopwatch dealing;
  BatchStream batches(settings, data);
  const double an_epochs_deal = dealing.seconds();

  learner.step(batches.batch(1));  // the first step also pays for fresh memory
  const Stopwatch stepping;
  Index steps = 0;
  while (steps < 2 || stepping.seconds() < allowed) {
    learner.step(batches.batch(++steps % batches.steps_per_epoch() + 1));
  }
  const double a_step = stepping.seconds() / steps + an_epochs_deal / batches.steps_per_epoch();

  std::filesystem::remove_all(scratch);  // left by a rehearsal that was killed
  const Stopwatch validating;
  learner.validate();
  learner.samples();
  learner.save(scratch, {});
  save_model(scratch, learner.model());
  std::filesystem::remove_all(scratch);
  return {.step = a_step, .validation = validating.seconds()};
}

Index steps_within(double seconds, const Pace& pace, Index interval) {
  const double steps = (seconds - pace.validation) / (pace.step + pace.validation / interval);
  return static_cast<Index>(std::clamp(steps, 1.0, 1e12));
}

}  // namespace heed::seq2seq::detail
