#pragma once

#include "nn/module.hpp"

namespace heed::nn {

/// Zeroes each element with probability p, and divides the rest by 1 − p to keep the mean.
Variable dropout(const Variable& x, double p, Rng& rng);

class Dropout : public Module {
 public:
  explicit Dropout(double p);

  /// Drops only if the context has a generator.
  Variable operator()(const Variable& x, Context context = {}) const;
  /// skip + dropout(x), which the fused form does in one pass.
  Variable add_to(const Variable& skip, const Variable& x, Context context = {}) const;

 private:
  double p_;
};

}  // namespace heed::nn
