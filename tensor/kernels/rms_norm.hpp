// x [..., width]; weight [width].
#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// x / r · weight, where r = √(mean(x²) + ε).
Tensor rms_norm(const Tensor& x, const Tensor& weight, double eps);

struct RmsNormGradients {
  Tensor x;
  Tensor weight;
};

/// With x̂ = x / r and g = dy · weight:   dx = (g − x̂ · mean(g x̂)) / r,   dweight = Σ dy x̂.
RmsNormGradients rms_norm_backward(const Tensor& x, const Tensor& weight, double eps,
                                   const Tensor& grad);

}  // namespace heed::kernels
