#pragma once

#include "nn/module.hpp"

namespace heed::nn {

/// x Wᵀ + b, for x [..., in], weight [out, in] and bias [out], which may be left out.
Variable linear(const Variable& x, const Variable& weight, const Variable& bias = {});

/// A matrix [out, in], uniform within ±gain·√(6 / (in + out)). That keeps the size of the signal
/// about the same through the layer, forward and backward (Glorot and Bengio 2010).
Tensor xavier_uniform(Index out, Index in, Rng& rng, double gain = 1);

struct LinearOptions {
  bool bias = true;
  double gain = 1;  ///< of the first weights
};

class Linear : public Module {
 public:
  Linear(Index in, Index out, Rng& rng, const LinearOptions& options = {});

  /// [..., in] → [..., out]
  Variable operator()(const Variable& x, Context context = {}) const;
  /// relu() of that, which the fused form does in the same pass.
  Variable with_relu(const Variable& x, Context context = {}) const;

  const Variable& weight() const { return weight_; }
  const Variable& bias() const { return bias_; }

 private:
  Variable weight_;
  Variable bias_;
};

}  // namespace heed::nn
