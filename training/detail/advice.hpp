// Signs that a run will disappoint, each with its remedy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "training/log.hpp"
#include "training/settings.hpp"

namespace heed::training::detail {

/// What can be foreseen of a run that has `total_steps` and saves `saves` checkpoints.
std::vector<std::string> plan_warnings(const Settings& settings, Index total_steps, Index saves);

class OverfittingDetector {
 public:
  /// A warning if this row is the one that shows overfitting: the second in a row whose validation
  /// loss is clearly above the best, and not falling, though the training loss is lower than then.
  std::optional<std::string> add(const LogRow& row);

 private:
  LogRow best_;
  LogRow previous_;
  bool warned_ = false;  // since the best row
};

}  // namespace heed::training::detail
