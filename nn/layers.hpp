// The two blocks of the paper's figure 1.
#pragma once

#include "nn/config.hpp"
#include "nn/feed_forward.hpp"
#include "nn/multi_head_attention.hpp"
#include "nn/residual.hpp"

namespace heed::nn {

/// Self-attention, then the feed-forward network.
class EncoderLayer : public Module {
 public:
  EncoderLayer(const LayerOptions& options, Rng& rng);

  /// [batch, m, d_model] → the same shape
  Variable operator()(Variable x, const Mask& visible = {}, Context context = {}) const;

 private:
  MultiHeadAttention self_attention_;
  Residual self_attention_residual_;
  FeedForward feed_forward_;
  Residual feed_forward_residual_;
};

/// What the encoder hands to the decoder.
struct Memory {
  Variable states;  ///< [batch, m, d_model]
  Mask visible;     ///< [batch, 1, m]
};

/// What a decoder layer keeps between steps.
struct LayerCache {
  KeysValues target;  ///< of the positions so far
  KeysValues source;  ///< of the memory, which never changes
};

/// Masked self-attention, attention to the encoder's states, then the feed-forward network.
class DecoderLayer : public Module {
 public:
  DecoderLayer(const LayerOptions& options, Rng& rng);

  /// [batch, n, d_model] → the same shape
  Variable operator()(Variable x, const Memory& memory, const Mask& causal,
                      Context context = {}) const;

  /// A cache of no positions yet.
  LayerCache start(const Memory& memory, Context context = {}) const;
  /// The same as operator() when x holds only the new positions. They join the cache.
  Variable step(Variable x, LayerCache& cache, const Mask& source_visible, const Mask& causal,
                Context context = {}) const;

 private:
  MultiHeadAttention self_attention_;
  Residual self_attention_residual_;
  MultiHeadAttention cross_attention_;
  Residual cross_attention_residual_;
  FeedForward feed_forward_;
  Residual feed_forward_residual_;
};

}  // namespace heed::nn
