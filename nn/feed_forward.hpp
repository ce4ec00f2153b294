#pragma once

#include "nn/linear.hpp"

namespace heed::nn {

/// max(0, x W₁ + b₁) W₂ + b₂, at each position on its own.
class FeedForward : public Module {
 public:
  FeedForward(Index d_model, Index d_ff, Rng& rng);

  /// [..., d_model] → [..., d_model]
  Variable operator()(const Variable& x, Context context = {}) const;

 private:
  Linear up_;
  Linear down_;
};

}  // namespace heed::nn
