#include "nn/feed_forward.hpp"

#include "nn/fused/fused.hpp"

namespace heed::nn {

FeedForward::FeedForward(Index d_model, Index d_ff, Rng& rng)
    : Module("FeedForward"),
      up_(register_module("up", Linear(d_model, d_ff, rng))),
      down_(register_module("down", Linear(d_ff, d_model, rng))) {}

Variable FeedForward::operator()(const Variable& x, Context context) const {
  const Scope scope = enter();
  const Variable hidden =  // [..., d_ff]
      context.trace ? relu(up_(x, context)) : fused::linear_relu(x, up_.weight(), up_.bias());
  return down_(hidden, context);
}

}  // namespace heed::nn
