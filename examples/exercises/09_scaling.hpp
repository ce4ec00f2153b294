// Exercise 9. Check your answer with: ./run exercise 9
#pragma once

#include <cmath>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

/// Scaled dot-product attention, for query [n, d_k], key [m, d_k] and value [m, d_v].
/// The result is [n, d_v]. softmax(x, axis) works on tensors.
inline Tensor scaled_attention(const Tensor& query, const Tensor& key, const Tensor& value) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
