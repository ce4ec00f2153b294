#pragma once

#include <functional>
#include <optional>

#include "nn/dropout.hpp"
#include "nn/layer_norm.hpp"

namespace heed::nn {

/// Where a residual connection has its layer norm.
enum class Norm {
  post,  ///< LayerNorm(x + F(x)), as in the paper
  pre,   ///< x + F(LayerNorm(x))
  none,  ///< x + F(x), the bare form
};

struct ResidualOptions {
  Norm norm = Norm::post;
  double dropout = 0;  ///< on F's output
  bool skip = true;    ///< false leaves out the "x +", to see what it is worth
};

/// Wraps a sublayer F, so that F need only learn a correction to x.
class Residual : public Module {
 public:
  explicit Residual(Index width, const ResidualOptions& options = {});

  Variable operator()(const Variable& x, Context context,
                      const std::function<Variable(const Variable&)>& sublayer) const;

 private:
  ResidualOptions options_;
  std::optional<LayerNorm> norm_;
  Dropout dropout_;
};

}  // namespace heed::nn
