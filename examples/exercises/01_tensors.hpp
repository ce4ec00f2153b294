// Exercise 1. Check your answer with: ./run exercise 1
#pragma once

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

/// Divides each row of x by that row's sum, so that every row adds up to 1: [[1, 3], [2, 2]]
/// becomes [[0.25, 0.75], [0.5, 0.5]]. A row runs along the last axis, however many axes x has.
/// You need no loop.
inline Tensor normalize_rows(const Tensor& x) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
