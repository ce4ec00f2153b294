#include "nn/attention.hpp"

#include <cmath>

#include "nn/detail/checks.hpp"
#include "nn/softmax.hpp"

namespace heed::nn {
namespace {

std::string_view description(Score score) {
  if (score == Score::dot) return "dot";
  return score == Score::bilinear ? "bilinear" : "additive";
}

}  // namespace

Attended dot_product_attention(const Variable& query, const Variable& key, const Variable& value,
                               const Mask& visible) {
  detail::check_attention(query, key, value);
  const Variable scores = matmul(query, transpose(key));
  const Variable weights = masked_softmax(scores, visible);
  return {.context = matmul(weights, value), .weights = weights, .scores = scores};
}

/// The division keeps the scores' variance at 1, so softmax keeps its gradient.
Attended scaled_dot_product_attention(const Variable& query,  // [..., n, d_k]
                                      const Variable& key,    // [..., m, d_k]
                                      const Variable& value,  // [..., m, d_v]
                                      const Mask& visible) {  // [..., n, m]
  detail::check_attention(query, key, value);
  const Variable scores = matmul(query, transpose(key)) / std::sqrt(query.size(-1));
  const Variable weights = masked_softmax(scores, visible);
  return {.context = matmul(weights, value), .weights = weights, .scores = scores};
}

BasicAttention::BasicAttention(Index query_size, Index key_size, Rng& rng,
                               const BasicAttentionOptions& options)
    : Module(fmt::format("BasicAttention({})", description(options.score))), score_(options.score) {
  if (score_ == Score::dot && query_size != key_size) {
    throw Error(
        "BasicAttention: a dot product needs queries and keys of one size, not {} and {}. "
        "Use Score::bilinear",
        query_size, key_size);
  }
  if (score_ == Score::bilinear) {
    key_ = register_module("key", Linear(key_size, query_size, rng, {.bias = false}));
  }
  if (score_ == Score::additive) {
    const Index hidden = options.hidden_size != 0 ? options.hidden_size : query_size;
    query_ = register_module("query", Linear(query_size, hidden, rng, {.bias = false}));
    key_ = register_module("key", Linear(key_size, hidden, rng, {.bias = false}));
    output_ = register_module("output", Linear(hidden, 1, rng, {.bias = false}));
  }
}

/// query [..., 1, query_size] and keys [..., m, key_size] → [..., 1, m]
Variable BasicAttention::score(const Variable& query, const Variable& keys, Context context) const {
  if (score_ == Score::dot) return matmul(query, transpose(keys));
  if (score_ == Score::bilinear) return matmul(query, transpose((*key_)(keys, context)));
  const Variable hidden = tanh((*query_)(query, context) + (*key_)(keys, context));
  return transpose((*output_)(hidden, context));
}

Attended BasicAttention::operator()(const Variable& query, const Variable& keys,
                                    const Variable& values, const Mask& visible,
                                    Context context) const {
  const Scope scope = enter();
  if (query.dim() < 1 || keys.dim() <= query.dim() || values.dim() < 2 ||
      keys.size(-2) != values.size(-2)) {
    throw Error(
        "BasicAttention: got query {}, keys {} and values {}, but needs [..., query_size], "
        "[..., m, key_size] and [..., m, d_v]",
        query.shape(), keys.shape(), values.shape());
  }
  const Variable scores = squeeze(score(unsqueeze(query, -2), keys, context), -2);  // [..., m]
  const Variable weights = masked_softmax(scores, visible);
  const Variable mixed = squeeze(matmul(unsqueeze(weights, -2), values), -2);  // Σ αᵢ vᵢ
  trace(context, "scores", scores);
  trace(context, "weights", weights);
  trace(context, "context", mixed);
  return {.context = mixed, .weights = weights, .scores = scores};
}

}  // namespace heed::nn
