#pragma once

#include <functional>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor numeric_gradient(const std::function<double(const Tensor&)>& f, const Tensor& x,
                               double h) {
  Tensor gradient = zeros_like(x);
  for (Index i = 0; i < x.size(0); ++i) {
    const Tensor above = x.clone();
    const Tensor below = x.clone();
    above.set_({i}, x.at({i}) + h);
    below.set_({i}, x.at({i}) - h);
    gradient.set_({i}, (f(above) - f(below)) / (2 * h));
  }
  return gradient;
}

}  // namespace solution
