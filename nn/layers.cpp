#include "nn/layers.hpp"

namespace heed::nn {
namespace {

MultiHeadAttention attention(const LayerOptions& options, Rng& rng) {
  return {options.d_model, options.heads, rng, {.scale = options.scale_attention}};
}

Residual residual(const LayerOptions& options) {
  return Residual(options.d_model,
                  {.norm = options.norm, .dropout = options.dropout, .skip = options.residuals});
}

/// The earlier positions, followed by the new ones.
KeysValues append(const KeysValues& past, const KeysValues& next) {
  if (!past.keys.defined()) return next;
  return {cat({past.keys, next.keys}, -2), cat({past.values, next.values}, -2)};
}

}  // namespace

EncoderLayer::EncoderLayer(const LayerOptions& options, Rng& rng)
    : Module("EncoderLayer"),
      self_attention_(register_module("self_attention", attention(options, rng))),
      self_attention_residual_(register_module("self_attention_residual", residual(options))),
      feed_forward_(
          register_module("feed_forward", FeedForward(options.d_model, options.d_ff, rng))),
      feed_forward_residual_(register_module("feed_forward_residual", residual(options))) {}

Variable EncoderLayer::operator()(Variable x, const Mask& visible, Context context) const {
  x = self_attention_residual_(
      x, context, [&](const Variable& h) { return self_attention_(h, h, visible, context); });
  return feed_forward_residual_(x, context,
                                [&](const Variable& h) { return feed_forward_(h, context); });
}

DecoderLayer::DecoderLayer(const LayerOptions& options, Rng& rng)
    : Module("DecoderLayer"),
      self_attention_(register_module("self_attention", attention(options, rng))),
      self_attention_residual_(register_module("self_attention_residual", residual(options))),
      cross_attention_(register_module("cross_attention", attention(options, rng))),
      cross_attention_residual_(register_module("cross_attention_residual", residual(options))),
      feed_forward_(
          register_module("feed_forward", FeedForward(options.d_model, options.d_ff, rng))),
      feed_forward_residual_(register_module("feed_forward_residual", residual(options))) {}

Variable DecoderLayer::operator()(Variable x, const Memory& memory, const Mask& causal,
                                  Context context) const {
  x = self_attention_residual_(
      x, context, [&](const Variable& h) { return self_attention_(h, h, causal, context); });
  x = cross_attention_residual_(x, context, [&](const Variable& h) {
    return cross_attention_(h, memory.states, memory.visible, context);
  });
  return feed_forward_residual_(x, context,
                                [&](const Variable& h) { return feed_forward_(h, context); });
}

LayerCache DecoderLayer::start(const Memory& memory, Context context) const {
  return {.source = cross_attention_.keys_values(memory.states, context)};
}

Variable DecoderLayer::step(Variable x, LayerCache& cache, const Mask& source_visible,
                            const Mask& causal, Context context) const {
  KeysValues target;
  x = self_attention_residual_(x, context, [&](const Variable& h) {
    target = append(cache.target, self_attention_.keys_values(h, context));
    return self_attention_.attend(h, target, causal, context);
  });
  x = cross_attention_residual_(x, context, [&](const Variable& h) {
    return cross_attention_.attend(h, cache.source, source_visible, context);
  });
  x = feed_forward_residual_(x, context,
                             [&](const Variable& h) { return feed_forward_(h, context); });
  cache.target = target;  // last, so that an error leaves the cache as it was
  return x;
}

}  // namespace heed::nn
