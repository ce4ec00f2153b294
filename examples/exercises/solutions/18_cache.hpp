#pragma once

#include <cmath>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor attend_step(const Tensor& q, const Tensor& k, const Tensor& v, Tensor& keys,
                          Tensor& values) {
  keys = cat({keys, k});  // [past + 1, d]
  values = cat({values, v});
  const Tensor scores = matmul(q, transpose(keys)) / std::sqrt(q.size(1));  // [1, past + 1]
  return matmul(softmax(scores), values);  // no mask: none of these is in the future
}

}  // namespace solution
