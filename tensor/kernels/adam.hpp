#pragma once

#include <vector>

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// A parameter with its gradient and Adam's two running means, all of one shape and dtype.
struct AdamTensors {
  Tensor weight;
  Tensor grad;
  Tensor mean;     ///< m, contiguous
  Tensor square;   ///< v, contiguous
  Index step = 1;  ///< t, counted from 1
};

struct AdamRates {
  double lr = 0;
  double beta1 = 0;
  double beta2 = 0;
  double eps = 0;
  double decay = 0;  ///< AdamW's λ
};

/// In place, in one pass over all the tensors:
///   m ← β₁ m + (1 − β₁) g,   v ← β₂ v + (1 − β₂) g²,
///   w ← (1 − lr λ) w − lr · (m / (1 − β₁ᵗ)) / (√(v / (1 − β₂ᵗ)) + ε)
void adam_update(const std::vector<AdamTensors>& tensors, const AdamRates& rates);

}  // namespace heed::kernels
