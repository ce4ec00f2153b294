// Exercise 11. Check your answer with: ./run exercise 11
#pragma once

#include <cmath>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

/// Scaled dot-product attention in several heads, for query [n, d], key [m, d] and value [m, d].
/// Head 0 takes the first d / heads columns of each, head 1 the next, and so on. The result is
/// [n, d], with the heads' contexts side by side. Use a loop, or for more of a challenge, none.
inline Tensor multi_head(const Tensor& query, const Tensor& key, const Tensor& value, Index heads) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
