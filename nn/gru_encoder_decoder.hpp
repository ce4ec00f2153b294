// Translation before the Transformer: one GRU reads the source and another writes the target.
#pragma once

#include <optional>

#include "nn/attention.hpp"
#include "nn/embedding.hpp"
#include "nn/gru.hpp"

namespace heed::nn {

struct GRUEncoderDecoderConfig {
  Index vocab_size = 0;
  Index embedding_size = 32;
  Index hidden_size = 64;
  /// With attention, the decoder gets a new mix of the encoder's states at each step. Without, it
  /// gets the last state every time. Under the dot score the two have the same parameters.
  bool attention = true;
  Score score = Score::dot;
};

/// Sentences are rows of int32 ids, [batch, length], filled at the end with pad_id.
class GRUEncoderDecoder : public Module {
 public:
  GRUEncoderDecoder(const GRUEncoderDecoderConfig& config, Rng& rng);

  /// For each position of target_in, the scores of the next token: [batch, n, vocab_size].
  /// With attention, a trace gets "weights", [batch, n, m].
  Variable operator()(const Tensor& source, const Tensor& target_in, Context context = {}) const;

 private:
  Embedding embedding_;
  GRU encoder_;
  GRUCell decoder_;
  Linear output_;
  std::optional<BasicAttention> attention_;
};

}  // namespace heed::nn
