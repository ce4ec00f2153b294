#pragma once

#include <cmath>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor scaled_attention(const Tensor& query, const Tensor& key, const Tensor& value) {
  const Tensor scores = matmul(query, transpose(key)) / std::sqrt(query.size(-1));  // [n, m]
  return matmul(softmax(scores, -1), value);
}

}  // namespace solution
