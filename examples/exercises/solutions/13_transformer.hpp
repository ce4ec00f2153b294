#pragma once

#include <functional>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

using Attend = std::function<Tensor(const Tensor&, const Tensor&, const Tensor&, bool)>;
using Map = std::function<Tensor(const Tensor&)>;

inline Tensor decoder_layer(const Tensor& x, const Tensor& memory, const Attend& attend,
                            const Map& feed_forward, const Map& norm) {
  const Tensor informed = norm(x + attend(x, x, x, /*causal=*/true));
  const Tensor aligned = norm(informed + attend(informed, memory, memory, /*causal=*/false));
  return norm(aligned + feed_forward(aligned));
}

}  // namespace solution
