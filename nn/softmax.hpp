// Softmax, written as its formula.
#pragma once

#include "autograd/ops.hpp"
#include "nn/masks.hpp"

namespace heed::nn {

/// eˣ / Σ eˣ along an axis: positive weights that sum to 1.
Variable softmax(const Variable& x, int axis = -1);

/// x − log Σ eˣ: the logarithm of softmax, exact even where softmax rounds to 0.
Variable log_softmax(const Variable& x, int axis = -1);

/// Softmax along the last axis over the visible scores alone. The others get the weight 0, and so
/// does a whole row in which nothing is visible.
Variable masked_softmax(const Variable& scores, const Mask& visible);

}  // namespace heed::nn
