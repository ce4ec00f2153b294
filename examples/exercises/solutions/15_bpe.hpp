#pragma once

#include <string>
#include <vector>

#include "text/bpe.hpp"

namespace solution {
using namespace heed;

inline std::vector<std::string> apply_merges(const std::vector<std::string>& characters,
                                             const std::vector<text::Merge>& merges) {
  std::vector<std::string> tokens = characters;
  for (const text::Merge& merge : merges) {
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      if (tokens[i] != merge.left || tokens[i + 1] != merge.right) continue;
      tokens[i] += merge.right;
      tokens.erase(tokens.begin() + i + 1);
    }
  }
  return tokens;
}

}  // namespace solution
