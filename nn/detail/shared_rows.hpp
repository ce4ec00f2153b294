// In beam search, the hypotheses of one sentence all attend to the same source. The cache keeps its
// keys and values once, and KeysValues::rows says which of them each hypothesis reads.
#pragma once

#include <functional>

#include "nn/multi_head_attention.hpp"

namespace heed::detail {

/// Attention for keys and values that have a row for each row of the queries.
using Attend = std::function<Variable(const Variable& queries, const nn::KeysValues& memory,
                                      const nn::Mask& visible)>;

/// What `attend` gives when row i of the queries [rows, heads, n, d_k] reads row memory.rows[i] of
/// the keys, the values and the mask.
Variable attend_to_shared_rows(const Variable& queries, const nn::KeysValues& memory,
                               const nn::Mask& visible, bool scaled, nn::Context context,
                               const Attend& attend);

}  // namespace heed::detail
