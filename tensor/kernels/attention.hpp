#pragma once

#include <vector>

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// All have the same leading axes, and any strides.
struct AttentionInputs {
  Tensor query;    ///< [..., n, d_k]
  Tensor key;      ///< [..., m, d_k]
  Tensor value;    ///< [..., m, d_v]
  Tensor visible;  ///< [..., n, m], or undefined
  double scale = 1;
  /// For beam search, which needs no gradient. The query is then [1, heads, n, d_k], the others
  /// begin with [sentences, heads], and query i reads the sentence memories[i].
  std::vector<int> memories = {};
};

/// P V, where P = softmax(scale · Q Kᵀ) over the visible keys.
Tensor attention(const AttentionInputs& in);

struct AttentionGradients {
  Tensor query;
  Tensor key;
  Tensor value;
};

/// It computes P again rather than have it kept. Then dV = Pᵀ dO and dP = dO Vᵀ; through softmax,
/// dS = scale · P ∘ (dP − rowsum(P ∘ dP)); and dQ = dS K, dK = dSᵀ Q.
AttentionGradients attention_backward(const AttentionInputs& in, const Tensor& grad);

}  // namespace heed::kernels
