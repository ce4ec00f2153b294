#pragma once

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor cross_entropy_gradient(const Tensor& logits, const Tensor& targets) {
  const Tensor right = index_select(eye(logits.size(1)), 0, targets);  // [n, vocab_size]
  return (softmax(logits, -1) - right) / logits.size(0);
}

}  // namespace solution
