// How training went, drawn from the columns of a run's log.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace heed::viz {

/// Columns of equal length by name, as training::log_columns gives them. NaN is a missing value.
using Columns = std::map<std::string, std::vector<double>>;

/// Against "step": a chart of "loss" and "valid_loss", one for each other column whose name starts
/// with "valid_", and one of "lr".
std::string learning_curves(const Columns& log);

/// The same charts for several named runs, with a colour for each run.
std::string compare_curves(const std::vector<std::pair<std::string, Columns>>& runs);

}  // namespace heed::viz
