#pragma once

#include <cmath>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor multi_head(const Tensor& query, const Tensor& key, const Tensor& value, Index heads) {
  const Index d_k = query.size(1) / heads;
  const auto split = [&](const Tensor& x) {  // [length, d] → [heads, length, d_k]
    return transpose(reshape(x, {-1, heads, d_k}), 0, 1);
  };
  const Tensor scores = matmul(split(query), transpose(split(key))) / std::sqrt(d_k);
  const Tensor context = matmul(softmax(scores, -1), split(value));  // [heads, n, d_k]
  return reshape(transpose(context, 0, 1), query.shape());
}

}  // namespace solution
