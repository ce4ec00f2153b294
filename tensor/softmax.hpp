// Softmax for tensors that need no gradient. nn/softmax.hpp has the formula, written out.
#pragma once

#include "tensor/tensor.hpp"

namespace heed {

/// eˣ / Σ eˣ along an axis. A row that is −∞ throughout gives zeros.
Tensor softmax(const Tensor& x, int axis = -1);
/// The logarithm of that, which stays exact where softmax itself would round to 0.
Tensor log_softmax(const Tensor& x, int axis = -1);

}  // namespace heed
