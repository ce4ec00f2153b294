#include "nn/grouped_attention.hpp"

#include <vector>

#include "nn/detail/checks.hpp"

namespace heed::nn {

Attended grouped_query_attention(const Variable& query, const Variable& key, const Variable& value,
                                 const Mask& visible) {
  const Index group = detail::checked_group_size(query, key, value);
  std::vector<int> shared(query.size(-3));  // for 6 and 2 heads: 0 0 0 1 1 1
  for (int head = 0; head < query.size(-3); ++head) shared[head] = static_cast<int>(head / group);
  const Variable keys = index_select(key, -3, from_ints(shared));
  const Variable values = index_select(value, -3, from_ints(shared));
  return scaled_dot_product_attention(query, keys, values, visible);
}

}  // namespace heed::nn
