#pragma once

#include <vector>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline double smoothed_loss(const Tensor& log_p, const std::vector<int>& targets, double epsilon) {
  const Index classes = log_p.size(1);
  double total = 0;
  int counted = 0;
  for (Index i = 0; i < std::ssize(targets); ++i) {
    if (targets[i] == 0) continue;
    for (Index token = 0; token < classes; ++token) {
      const double wanted = epsilon / classes + (token == targets[i] ? 1 - epsilon : 0);
      total -= wanted * log_p.at({i, token});
    }
    ++counted;
  }
  return total / counted;
}

}  // namespace solution
