// A run with someone watching: what `heed train` shows, for any task.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "training/run.hpp"

namespace heed::training {

struct TerminalOptions {
  /// Give viz::learning_curves to keep curves.svg in the run's folder.
  std::function<std::string(const LogColumns&)> draw_curves = {};
  std::string resume_command = {};         ///< shown when the run has been stopped
  std::optional<Index> sample_lines = {};  ///< the most to show at each validation
};

/// Callbacks that write the plan, the progress, each validation and the warnings to standard error:
/// with a bar at a terminal, and as plain lines anywhere else. Ctrl-C saves and stops the run.
Callbacks terminal(const TerminalOptions& options = {});

}  // namespace heed::training
