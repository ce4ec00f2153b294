// A task with the optimizer that trains it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "training/settings.hpp"
#include "training/task.hpp"

namespace heed::training::detail {

/// A step takes `accumulate` batches, and the last of an epoch takes those that are left.
Index count_steps_per_epoch(const Task& task, const Settings& settings);

class Learner {
 public:
  /// The task and the settings must outlive it.
  Learner(Task& task, const Settings& settings, optim::Schedule schedule,
          std::function<void(const std::string&)> on_warning = {});

  optim::Trainer& trainer() { return trainer_; }

  /// The batches of a step, which is counted from 1.
  std::vector<Batch> batches(Index step) const;

  /// The task's validation. Weights that give a loss which is not finite are an Error.
  Validation validate() const;
  /// Refuses such weights at less cost, by the loss of one training batch.
  void check_weights() const;

 private:
  [[noreturn]] void refuse_weights(const std::function<void()>& compute_loss) const;

  Task& task_;
  const Settings& settings_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  optim::Trainer trainer_;
};

}  // namespace heed::training::detail
