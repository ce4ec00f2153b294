// Attention: score a query against each key, turn the scores into weights, and mix the values.
#pragma once

#include <optional>

#include "nn/linear.hpp"
#include "nn/masks.hpp"

namespace heed::nn {

struct Attended {
  Variable context;  ///< the weighted sum of the values
  Variable weights;  ///< one for each key; they sum to 1
  Variable scores;   ///< what softmax received, before the mask
};

/// softmax(Q Kᵀ) V, for all n queries at once. The context is [..., n, d_v].
Attended dot_product_attention(const Variable& query,      // [..., n, d_k]
                               const Variable& key,        // [..., m, d_k]
                               const Variable& value,      // [..., m, d_v]
                               const Mask& visible = {});  // [..., n, m]

/// softmax(Q Kᵀ / √d_k) V, with the same shapes.
Attended scaled_dot_product_attention(const Variable& query, const Variable& key,
                                      const Variable& value, const Mask& visible = {});

/// How a query z is scored against a key h.
enum class Score {
  dot,       ///< z · h
  bilinear,  ///< z · W h (Luong et al. 2015)
  additive,  ///< v · tanh(W z + U h) (Bahdanau et al. 2015)
};

struct BasicAttentionOptions {
  Score score = Score::dot;
  Index hidden_size = 0;  ///< of the additive score's tanh layer; 0 means the query's size
};

/// Attention for one query, as a recurrent decoder uses it at each step.
class BasicAttention : public Module {
 public:
  BasicAttention(Index query_size, Index key_size, Rng& rng,
                 const BasicAttentionOptions& options = {});

  /// The context is [..., d_v] and the weights are [..., m].
  Attended operator()(const Variable& query,     // [..., query_size]
                      const Variable& keys,      // [..., m, key_size]
                      const Variable& values,    // [..., m, d_v]
                      const Mask& visible = {},  // [..., m]
                      Context context = {}) const;

 private:
  Variable score(const Variable& query, const Variable& keys, Context context) const;

  Score score_;
  std::optional<Linear> key_;
  std::optional<Linear> query_;
  std::optional<Linear> output_;
};

}  // namespace heed::nn
