#pragma once

#include "nn/module.hpp"

namespace heed::nn {

/// Brings each vector along the last axis to mean 0 and variance 1, then scales and shifts it.
Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias,
                    double eps = 1e-5);

class LayerNorm : public Module {
 public:
  explicit LayerNorm(Index width, double eps = 1e-5);
  /// With these tensors [width], which are not copied.
  LayerNorm(const Tensor& weight, const Tensor& bias, double eps = 1e-5);

  /// [..., width] → [..., width]
  Variable operator()(const Variable& x, Context context = {}) const;

  const Variable& weight() const { return weight_; }
  const Variable& bias() const { return bias_; }

 private:
  Variable weight_;
  Variable bias_;
  double eps_;
};

}  // namespace heed::nn
