// Attention alone cannot tell the order of its inputs, so each gets a vector for its position.
#pragma once

#include "nn/module.hpp"

namespace heed::nn {

/// [length, d_model], for the positions from `first` on:
/// PE(p, 2i) = sin(p / 10000^(2i / d_model)) and PE(p, 2i + 1) = cos(p / 10000^(2i / d_model)).
Tensor sinusoidal_positions(Index length, Index d_model, Index first = 0,
                            DType dtype = DType::float32);

enum class Positions { sinusoidal, learned, none };

struct PositionOptions {
  Positions kind = Positions::sinusoidal;
  Index max_positions = 512;  ///< the size of a learned table; sinusoids have no limit
};

class PositionalEncoding : public Module {
 public:
  PositionalEncoding(Index d_model, Rng& rng, const PositionOptions& options = {});

  /// x [..., length, d_model] plus the vectors of positions first, first + 1, …
  Variable operator()(const Variable& x, Index first = 0) const;

 private:
  Index d_model_;
  Positions kind_;
  Variable weight_;
};

}  // namespace heed::nn
