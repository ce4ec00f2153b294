// Exercise 10. Check your answer with: ./run exercise 10
#pragma once

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

/// A boolean mask [length, length] that lets each query see the `window` latest keys: its own, and
/// the window − 1 before it. For length 3 and window 2 it is [[1, 0, 0], [1, 1, 0], [0, 1, 1]].
/// arange(n) is 0, 1, …, n − 1. Comparisons broadcast, and & joins two masks.
inline Tensor window_mask(Index length, Index window) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
