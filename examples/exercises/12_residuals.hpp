// Exercise 12. Check your answer with: ./run exercise 12
#pragma once

#include <functional>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

using Sublayer = std::function<Tensor(const Tensor&)>;

/// One pre-norm block around the sublayer f, for x [tokens, width]. Write the layer norm yourself,
/// with ε = 1e-5 and with no weight or bias.
inline Tensor pre_norm_block(const Tensor& x, const Sublayer& f) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
