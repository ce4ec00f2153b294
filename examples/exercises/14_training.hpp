// Exercise 14. Check your answer with: ./run exercise 14
#pragma once

#include <vector>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

/// The loss with label smoothing, as a mean over the targets that are not padding (id 0).
/// Row i of log_p [n, V] holds log-probabilities, and targets[i] is the right token for that row.
/// Loops are fine: log_p.at({i, token}) is one number, and log_p.size(1) is V.
inline double smoothed_loss(const Tensor& log_p, const std::vector<int>& targets, double epsilon) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
