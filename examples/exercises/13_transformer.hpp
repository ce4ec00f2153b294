// Exercise 13. Check your answer with: ./run exercise 13
#pragma once

#include <functional>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

using Attend = std::function<Tensor(const Tensor&, const Tensor&, const Tensor&, bool)>;
using Map = std::function<Tensor(const Tensor&)>;

/// The paper's decoder layer, from its parts: three sublayers, each with a post-norm residual
/// connection. x is the target [n, d_model], and memory the encoder's output [m, d_model].
/// attend(queries, keys, values, causal) is attention, with the causal mask if `causal` is true.
inline Tensor decoder_layer(const Tensor& x, const Tensor& memory, const Attend& attend,
                            const Map& feed_forward, const Map& norm) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
