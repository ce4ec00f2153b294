// x [tokens, in], weight [out, in], bias [out] or undefined, y [tokens, out].
#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// y = x Wᵀ + b, and then max(y, 0) if `relu`. Set `lasting` if the weight is not being trained.
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, bool relu, bool lasting);

struct LinearGradients {
  Tensor x;
  Tensor weight;
  Tensor bias;
};

/// Which gradients to compute. The others are left undefined.
struct Wanted {
  bool x = true;
  bool weight = true;
  bool bias = true;
};

/// dx = dy W, dW = dyᵀ x, db = Σ dy. If there was a ReLU, pass its output, and otherwise Tensor().
LinearGradients linear_backward(const Tensor& x, const Tensor& weight, const Tensor& relu_output,
                                const Tensor& grad, Wanted wanted = {});

}  // namespace heed::kernels
