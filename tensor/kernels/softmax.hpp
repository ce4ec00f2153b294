#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// Softmax or its logarithm, along the last axis.
Tensor softmax(const Tensor& x, bool take_log);

}  // namespace heed::kernels
