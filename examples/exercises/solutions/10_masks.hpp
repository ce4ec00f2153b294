#pragma once

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor window_mask(Index length, Index window) {
  const Tensor key = arange(length);       // [length]
  const Tensor query = unsqueeze(key, 1);  // [length, 1]
  return (key <= query) & (key > query - window);
}

}  // namespace solution
