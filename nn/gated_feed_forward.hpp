#pragma once

#include "nn/linear.hpp"

namespace heed::nn {

/// silu(gate) · up, for equal shapes (Shazeer 2020). The gate decides how much of `up` passes.
Variable swiglu(const Variable& gate, const Variable& up);

/// (silu(x W_gate) · x W_up) W_down, at each position on its own.
class GatedFeedForward : public Module {
 public:
  /// Without biases, as in Llama.
  GatedFeedForward(Index d_model, Index d_ff, Rng& rng);
  GatedFeedForward(const Linear& gate, const Linear& up, const Linear& down);

  /// [..., d_model] → [..., d_model]
  Variable operator()(const Variable& x, Context context = {}) const;

 private:
  Linear gate_;
  Linear up_;
  Linear down_;
};

}  // namespace heed::nn
