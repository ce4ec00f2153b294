// x [..., width]; weight and bias [width].
#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

struct Normalised {
  Tensor y;
  Tensor statistics;  ///< [rows, 2]: each row's mean μ and 1/σ
};

Normalised layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps);

struct LayerNormGradients {
  Tensor x;
  Tensor weight;
  Tensor bias;
};

/// With x̂ = (x − μ)/σ and g = dy · weight:
///   dx = (g − mean(g) − x̂ · mean(g x̂)) / σ,   dweight = Σ dy x̂,   dbias = Σ dy.
LayerNormGradients layer_norm_backward(const Tensor& x, const Tensor& weight,
                                       const Tensor& statistics, const Tensor& grad);

}  // namespace heed::kernels
