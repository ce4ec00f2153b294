#pragma once

#include <functional>
#include <vector>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

using Cell = std::function<Tensor(const Tensor& row, const Tensor& state)>;

inline Tensor read_backwards(const Cell& cell, const Tensor& x, const Tensor& h) {
  std::vector<Tensor> states(x.size(0));
  Tensor state = h;
  for (Index t = x.size(0) - 1; t >= 0; --t) {
    state = cell(select(x, 0, t), state);
    states[t] = state;
  }
  return stack(states);
}

}  // namespace solution
