#include "tensor/shape.hpp"

#include "tensor/error.hpp"

namespace heed {

void Shape::insert(Index* before, Index size) {
  push_back(size);
  std::rotate(before, end() - 1, end());
}

void Shape::erase(Index* position) {
  std::copy(position + 1, end(), position);
  pop_back();
}

void Shape::refuse_another_axis() const {
  throw Error("a tensor can have at most {} axes, and {} has that many already", max_axes, *this);
}

}  // namespace heed
