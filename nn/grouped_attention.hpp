// Grouped-query attention (Ainslie et al. 2023): several query heads share one head of keys and
// values, so that a cache has fewer to keep.
#pragma once

#include "nn/attention.hpp"

namespace heed::nn {

/// scaled_dot_product_attention(), in which query head h reads head h / (heads / kv_heads).
Attended grouped_query_attention(const Variable& query,      // [..., heads, n, d_k]
                                 const Variable& key,        // [..., kv_heads, m, d_k]
                                 const Variable& value,      // [..., kv_heads, m, d_v]
                                 const Mask& visible = {});  // [..., heads, n, m]

}  // namespace heed::nn
