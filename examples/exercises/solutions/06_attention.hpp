#pragma once

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor bilinear_attention(const Tensor& queries,               // [n, d_q]
                                 const Tensor& w,                     // [d_q, d_k]
                                 const Tensor& keys,                  // [m, d_k]
                                 const Tensor& values) {              // [m, d_v]
  const Tensor scores = matmul(matmul(queries, w), transpose(keys));  // [n, m]
  return matmul(softmax(scores, -1), values);
}

}  // namespace solution
