#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// A contiguous tensor seen as [outer, size, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis) : size(shape[axis]) {
    for (int other = 0; other < std::ssize(shape); ++other) {
      if (other != axis) (other < axis ? outer : inner) *= shape[other];
    }
  }

  Index outer = 1;
  Index size = 1;
  Index inner = 1;
};

enum class Reduce { sum, sum_of_squares, max, min };

/// Along one axis of the contiguous x, which is kept with size 1. The result is float64, added up
/// in an order that the shape alone decides.
Tensor reduce(Reduce op, const Tensor& x, int axis);

}  // namespace heed::kernels
