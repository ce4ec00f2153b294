// Turning --minutes into a number of steps. That is settled before the first real step, so the
// schedule can be fitted to it, and the same run can be had again with --steps.
#pragma once

#include <chrono>

#include "seq2seq/detail/batch_stream.hpp"

namespace heed::seq2seq::detail {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// What the parts of a run take on this machine, in seconds.
struct Pace {
  double step = 0;
  double validation = 0;  ///< with its checkpoint
};

/// Times a few steps, a validation and a save to `scratch`, on a model that is then thrown away.
Pace rehearse(const TrainSettings& settings, const TrainingData& data,
              const std::filesystem::path& scratch);

/// How many steps fit in the time, with a validation every `interval` and at the end. At least 1.
Index steps_within(double seconds, const Pace& pace, Index interval);

}  // namespace heed::seq2seq::detail
