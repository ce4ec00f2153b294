#pragma once

#include "tensor/tensor.hpp"

namespace heed {

/// The matrix product [..., n, k] × [..., k, m] → [..., n, m]. Leading axes are broadcast.
/// A vector counts as a row on the left and as a column on the right, and that axis is then
/// dropped.
Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace heed
