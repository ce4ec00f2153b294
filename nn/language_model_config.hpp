#pragma once

#include "tensor/shape.hpp"

namespace heed::nn {

enum class Architecture {
  llama,  ///< RMSNorm, rotary positions, a gated feed-forward, grouped heads, no biases
  gpt2,   ///< LayerNorm, learned positions, a feed-forward with GELU
};

struct LanguageModelConfig {
  Architecture architecture = Architecture::llama;
  Index vocab_size = 0;
  Index d_model = 128;
  Index heads = 4;
  Index d_ff = 512;
  Index layers = 4;
  Index max_positions = 256;  ///< the context: the most tokens that the model reads at once
  double dropout = 0;         ///< on the embeddings, and on each sublayer's output
  double norm_eps = 1e-5;
  bool tied = true;  ///< the tokens' embedding is the output layer too

  // For Llama only.
  Index kv_heads = 0;         ///< heads of keys and values; 0 means as many as `heads`
  Index d_head = 0;           ///< 0 means d_model / heads
  double rope_theta = 10000;  ///< of the rotary positions

  /// How many numbers such a model has, found without building it. A bad config is refused.
  /// It is a double so that an absurd config gives a large count instead of an overflow.
  double parameter_count() const;

  bool operator==(const LanguageModelConfig&) const = default;
};

}  // namespace heed::nn
