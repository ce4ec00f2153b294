#pragma once

#include <functional>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

using Sublayer = std::function<Tensor(const Tensor&)>;

inline Tensor pre_norm_block(const Tensor& x, const Sublayer& f) {
  const Tensor centred = x - mean(x, -1, /*keepdim=*/true);
  const Tensor variance = mean(centred * centred, -1, /*keepdim=*/true);
  return x + f(centred / sqrt(variance + 1e-5));
}

}  // namespace solution
