// Exercise 16. Check your answer with: ./run exercise 16
#pragma once

#include <vector>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"
#include "tensor/safetensors.hpp"

namespace exercise {
using namespace heed;

/// The mean of one or more checkpoints, name by name. NamedTensors is a std::map from a name to a
/// Tensor, and every checkpoint has the same names. Leave the checkpoints as they are.
inline NamedTensors average(const std::vector<NamedTensors>& checkpoints) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
