#pragma once

#include "nn/module.hpp"

namespace heed::nn {

/// Divides each vector along the last axis by its root mean square, then scales it. It is layer
/// norm without the centring and the bias (Zhang and Sennrich 2019).
Variable rms_norm(const Variable& x, const Variable& weight, double eps = 1e-5);

class RMSNorm : public Module {
 public:
  explicit RMSNorm(Index width, double eps = 1e-5);
  /// With this weight [width], which is not copied.
  explicit RMSNorm(const Tensor& weight, double eps = 1e-5);

  /// [..., width] → [..., width]
  Variable operator()(const Variable& x, Context context = {}) const;

  const Variable& weight() const { return weight_; }

 private:
  Variable weight_;
  double eps_;
};

}  // namespace heed::nn
