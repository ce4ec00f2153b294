#include "tensor/shape.hpp"

#include "tensor/error.hpp"

namespace heed {

void Shape::insert(Index* before, Index size) {
  push_back(size);
  std::rotate(before, end() - 1, end());
}

void Shape::erase(Index* position) {
  if (position < begin() || position >= end()) refuse_axis(position - begin());
  std::copy(position + 1, end(), position);
  pop_back();
}

void Shape::refuse_axis(Index axis) const {
  throw Error("the shape {} has {} axes, so it has no axis {}", *this, count_, axis);
}

void Shape::refuse_another_axis() const {
  throw Error("a tensor can have at most {} axes, and {} has that many already", max_axes, *this);
}

}  // namespace heed
