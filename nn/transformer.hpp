// The model of "Attention Is All You Need" (Vaswani et al. 2017).
#pragma once

#include <optional>
#include <vector>

#include "nn/cache.hpp"
#include "nn/config.hpp"
#include "nn/embedding.hpp"
#include "nn/layers.hpp"
#include "nn/loss.hpp"
#include "nn/positions.hpp"

namespace heed::nn {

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

  /// cross_entropy of the logits against target_out, with padding always ignored. In the fused form
  /// it is much faster than those two calls, since the logits never exist all at once.
  Variable loss(const Tensor& source, const Tensor& target_in, const Tensor& target_out,
                CrossEntropyOptions options = {}, Context context = {}) const;

  /// Begins decoding step by step. A model without the causal mask is refused: in it every new
  /// token changes the earlier states, so decode() must be run again on the whole prefix.
  DecoderCache start(const Memory& memory, Context context = {}) const;
  /// What decode() would give for `tokens` [batch, new] after the tokens already in the cache.
  /// If it throws, the cache is as it was.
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
