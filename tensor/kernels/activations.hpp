// The activations of language models. All tensors of one call have the same shape.
#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// ½ x (1 + tanh(u)) = x σ(2u), where u = √(2/π) (x + 0.044715 x³).
Tensor gelu_tanh(const Tensor& x);
/// With s = σ(2u): dx = dy · (s + x s (1 − s) · 2 du/dx).
Tensor gelu_tanh_backward(const Tensor& x, const Tensor& grad);

/// gate · σ(gate) · up
Tensor swiglu(const Tensor& gate, const Tensor& up);

struct SwigluGradients {
  Tensor gate;
  Tensor up;
};

/// With s = σ(gate): dgate = dy · up · (s + gate · s (1 − s)), and dup = dy · gate · s.
SwigluGradients swiglu_backward(const Tensor& gate, const Tensor& up, const Tensor& grad);

}  // namespace heed::kernels
