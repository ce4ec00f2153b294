#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// Turns each pair (x[i], x[i + d/2]) by its angle, for x [..., n, d], and cos and sin [n, d/2].
/// The derivative of a rotation is the rotation `backwards`.
Tensor rotate_pairs(const Tensor& x, const Tensor& cos, const Tensor& sin, bool backwards);

}  // namespace heed::kernels
