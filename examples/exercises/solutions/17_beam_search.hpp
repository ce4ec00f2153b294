#pragma once

#include <utility>
#include <vector>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline std::vector<std::pair<int, int>> best_continuations(const Tensor& sums, const Tensor& log_p,
                                                           int width) {
  const Tensor totals = unsqueeze(sums, 1) + log_p;  // [B, 1] + [B, V]
  const auto vocabulary = static_cast<int>(log_p.size(1));
  std::vector<std::pair<int, int>> best;
  for (const int place : topk(reshape(totals, {-1}), width).indices.to_ints()) {
    best.emplace_back(place / vocabulary, place % vocabulary);
  }
  return best;
}

}  // namespace solution
