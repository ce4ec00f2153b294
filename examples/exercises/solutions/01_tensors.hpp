#pragma once

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor normalize_rows(const Tensor& x) {
  return x / sum(x, -1, /*keepdim=*/true);  // [..., n] / [..., 1]
}

}  // namespace solution
