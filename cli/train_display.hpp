// How `heed train` and `heed demo` show a run.
#pragma once

#include <filesystem>

#include "cli/output.hpp"
#include "training/terminal.hpp"
#include "viz/learning_curves.hpp"

namespace heed::cli {

inline training::TerminalOptions display_options(const std::filesystem::path& out) {
  return {.draw_curves = viz::learning_curves,
          .resume_command = "heed train --resume --out " + shell_word(out.string())};
}

}  // namespace heed::cli
