#include "nn/feed_forward.hpp"

namespace heed::nn {

FeedForward::FeedForward(Index d_model, Index d_ff, Rng& rng)
    : Module("FeedForward"),
      up_(register_module("up", Linear(d_model, d_ff, rng))),
      down_(register_module("down", Linear(d_ff, d_model, rng))) {}

Variable FeedForward::operator()(const Variable& x, Context context) const {
  const Scope scope = enter();
  const Variable hidden = up_.with_relu(x, context);  // [..., d_ff]
  return down_(hidden, context);
}

}  // namespace heed::nn
