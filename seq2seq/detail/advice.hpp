// Signs that a run will disappoint, each with its remedy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "seq2seq/log.hpp"
#include "seq2seq/settings.hpp"

namespace heed::seq2seq::detail {

/// What can be foreseen of a run that has `total_steps` and saves every `interval`.
std::vector<std::string> plan_warnings(const TrainSettings& settings, Index total_steps,
                                       Index interval);

/// A warning if the last row is the one that shows overfitting: the second in a row whose
/// validation loss is clearly above the best, and not falling, though the training loss is lower
/// than it was then.
std::optional<std::string> overfitting_warning(const std::vector<LogRow>& log);

}  // namespace heed::seq2seq::detail
