// Exercise 7. Check your answer with: ./run exercise 7
#pragma once

#include <functional>

#include "examples/support/exercise.hpp"
#include "tensor/ops.hpp"

namespace exercise {
using namespace heed;

using Cell = std::function<Tensor(const Tensor& row, const Tensor& state)>;

/// Runs a cell over the rows of x [length, width] from the last to the first, starting from the
/// state h. cell(row, state) gives the next state. Row t of the result is the state just after
/// reading row t of x. select(x, 0, t) is row t, and stack() joins a std::vector of rows.
inline Tensor read_backwards(const Cell& cell, const Tensor& x, const Tensor& h) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
