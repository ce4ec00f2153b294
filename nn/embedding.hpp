#pragma once

#include "nn/module.hpp"

namespace heed::nn {

/// A learned vector for each id. They start normal with deviation 1/√width, so about 1 long.
class Embedding : public Module {
 public:
  Embedding(Index count, Index width, Rng& rng);

  /// int32 [...] → [..., width]
  Variable operator()(const Tensor& ids) const;

  /// [count, width]
  const Variable& weight() const { return weight_; }

 private:
  Variable weight_;
};

}  // namespace heed::nn
