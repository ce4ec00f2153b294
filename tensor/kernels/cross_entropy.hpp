#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

struct CrossEntropyResult {
  Tensor losses;       ///< [tokens]
  Tensor grad_x;       ///< of their sum, if asked for
  Tensor grad_weight;  ///< likewise, unless the weight is frozen
};

/// The cross-entropy of the logits x Wᵀ, for x [tokens, width], weight [classes, width] and targets
/// [tokens]. The logits exist for a block of tokens at a time, so their gradient,
/// softmax − (smoothed target), is taken back to x and W at once, while they are at hand.
CrossEntropyResult linear_cross_entropy(const Tensor& x, const Tensor& weight,
                                        const Tensor& targets, double smoothing,
                                        bool with_gradients, bool frozen_weight = false);

}  // namespace heed::kernels
