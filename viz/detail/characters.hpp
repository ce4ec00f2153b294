// Text taken apart into characters that are safe to show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::viz::detail {

struct Character {
  std::string bytes;  ///< UTF-8.
  int columns = 1;    ///< In a terminal: 0, 1 or 2.
};

/// The characters of printable(text).
std::vector<Character> characters(std::string_view text);

}  // namespace heed::viz::detail
