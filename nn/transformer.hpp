// The model of "Attention Is All You Need" (Vaswani et al. 2017).
#pragma once

#include <optional>
#include <vector>

#include "nn/cache.hpp"
#include "nn/embedding.hpp"
#include "nn/layers.hpp"
#include "nn/loss.hpp"
#include "nn/positions.hpp"

namespace heed::nn {

/// The defaults are the paper's base model.
struct TransformerConfig {
  Index vocab_size = 0;
  Index d_model = 512;
  Index heads = 8;
  Index d_ff = 2048;
  Index encoder_layers = 6;
  Index decoder_layers = 6;
  Norm norm = Norm::post;
  double dropout = 0.1;

  // Departures from the paper, for experiments.
  bool scale_attention = true;
  bool residuals = true;
  bool causal_mask = true;
  Positions positions = Positions::sinusoidal;
  Index max_positions = 512;  ///< for learned positions

  bool operator==(const TransformerConfig&) const = default;
};

/// How many numbers such a model has, found without building it. A bad config is refused.
/// It is a double so that an absurd config gives a large count instead of an overflow.
double parameter_count(const TransformerConfig& config);

/// Sentences are rows of int32 ids, [batch, length], filled at the end with pad_id. The model
/// builds its masks from them.
class Transformer : public Module {
 public:
  Transformer(const TransformerConfig& config, Rng& rng);

  const TransformerConfig& config() const { return config_; }
  /// The one matrix that serves source, target and output.
  const Embedding& embedding() const { return embedding_; }

  /// For each position of target_in, the scores of the next token: [batch, n, vocab_size].
  Variable operator()(const Tensor& source, const Tensor& target_in, Context context = {}) const;

  // The three stages of that.
  Memory encode(const Tensor& source, Context context = {}) const;
  /// The decoder's states, [batch, n, d_model].
  Variable decode(const Tensor& target_in, const Memory& memory, Context context = {}) const;
  /// [..., d_model] → [..., vocab_size]
  Variable project(const Variable& states, Context context = {}) const;

  /// cross_entropy of the logits against target_out, with padding always ignored. Without a trace
  /// it is much faster than those two calls, since the logits never exist all at once.
  Variable loss(const Tensor& source, const Tensor& target_in, const Tensor& target_out,
                CrossEntropyOptions options = {}, Context context = {}) const;

  /// Begins decoding step by step. A model without the causal mask is refused: in it every new
  /// token changes the earlier states, so decode() must be run again on the whole prefix.
  DecoderCache start(const Memory& memory, Context context = {}) const;
  /// What decode() would give for `tokens` [batch, new] after the tokens already in the cache.
  Variable step(const Tensor& tokens, DecoderCache& cache, Context context = {}) const;

 private:
  Variable embed(const Tensor& ids, Index first_position, Context context) const;
  Variable finish(const std::optional<LayerNorm>& norm, std::string_view name, const Variable& x,
                  Context context) const;

  TransformerConfig config_;
  Embedding embedding_;
  PositionalEncoding positions_;
  Dropout dropout_;
  std::vector<EncoderLayer> encoder_layers_;
  std::optional<LayerNorm> encoder_norm_;
  std::vector<DecoderLayer> decoder_layers_;
  std::optional<LayerNorm> decoder_norm_;
};

}  // namespace heed::nn
