// Fused forms: each computes what its plain namesake in nn/ does, as one operation with a
// derivative worked out by hand. That saves the passes over memory, and the saved tensors, between
// the steps. Modules run these unless is_plain() in nn/context.hpp.
#pragma once

#include "nn/loss.hpp"
#include "nn/masks.hpp"
#include "nn/rotary.hpp"

namespace heed::nn::fused {

Variable linear(const Variable& x, const Variable& weight, const Variable& bias = {});
/// relu(linear(x, weight, bias))
Variable linear_relu(const Variable& x, const Variable& weight, const Variable& bias = {});

Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias,
                    double eps = 1e-5);
Variable rms_norm(const Variable& x, const Variable& weight, double eps = 1e-5);

Variable gelu_tanh(const Variable& x);
Variable swiglu(const Variable& gate, const Variable& up);
Variable rotate(const Variable& x, const Rotations& by);

/// It drops the same elements as the plain form, given the same generator.
Variable dropout(const Variable& x, double p, Rng& rng);
/// skip + dropout(x, p, rng), for equal shapes.
Variable dropout_add(const Variable& skip, const Variable& x, double p, Rng& rng);

/// The same mask as a view of one row, so that its memory too grows only with the length.
Mask causal_mask(Index length, Index past = 0);

/// softmax(scale · Q Kᵀ) V, with the shapes of dot_product_attention. It holds the weights of only
/// a few queries at a time, so its memory grows with the length and not with its square.
Variable attention(const Variable& query, const Variable& key, const Variable& value,
                   const Mask& visible, double scale);
/// The same for grouped heads. Keys and values are not copied for each head that reads them.
Variable grouped_query_attention(const Variable& query, const Variable& key, const Variable& value,
                                 const Mask& visible = {});

/// cross_entropy(linear(x, weight), targets), a block of tokens at a time.
Variable linear_cross_entropy(const Variable& x, const Variable& weight, const Tensor& targets,
                              const CrossEntropyOptions& options = {});

}  // namespace heed::nn::fused
