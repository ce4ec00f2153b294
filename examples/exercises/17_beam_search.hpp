// Exercise 17. Check your answer with: ./run exercise 17
#pragma once

#include <utility>
#include <vector>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

/// One step of beam search. sums [B] holds the log-probability of each hypothesis so far, and
/// log_p [B, V] that of each next token. Returns the `width` best continuations, best first, each
/// as {hypothesis, token}. Sort them yourself, or use topk(x, k).indices.to_ints(), which lists the
/// positions of the k largest numbers in a vector x, largest first.
inline std::vector<std::pair<int, int>> best_continuations(const Tensor& sums, const Tensor& log_p,
                                                           int width) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
