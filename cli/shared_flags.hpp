// Flags that several commands have.
#pragma once

#include <string>

#include "cli/command_line.hpp"

namespace heed::cli {

inline Flag encoding_flag(std::string* name) {
  return {"--encoding",
          name,
          "The encoding of input that is not UTF-8, such as GB18030",
          {.placeholder = "NAME"}};
}

inline Flag alpha_flag(double* alpha) {
  return {"--alpha", alpha, "Rank by log-probability / length^X", {.least = 0, .most = 10}};
}

inline Flag max_length_flag(int* tokens) {
  return {"--max-length",
          tokens,
          "The most tokens in an output (default: 2 x the source's + 10)",
          {.least = 1, .most = 10'000, .hide_default = true}};
}

}  // namespace heed::cli
