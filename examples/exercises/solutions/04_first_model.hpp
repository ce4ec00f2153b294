#pragma once

#include <functional>

#include "autograd/ops.hpp"

namespace solution {
using namespace heed;

inline void descend(const std::function<Variable()>& loss, const Variable& w, double lr,
                    double momentum, int steps) {
  Tensor velocity = zeros_like(w.value());
  for (int step = 0; step < steps; ++step) {
    w.zero_grad();
    loss().backward();
    velocity = momentum * velocity + w.grad();
    w.value().add_(velocity, -lr);
  }
}

}  // namespace solution
