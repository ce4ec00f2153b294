// Decoding multiplies a few rows by the same weights thousands of times. Packing a weight for gemm
// costs more than such a product, so the packed copy is kept with the weight until that changes.
#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// Wᵀ for a weight [out, in], cut into panels a tile wide: [panels, in, tile width].
Tensor packed_transpose(const Tensor& weight);

}  // namespace heed::kernels
