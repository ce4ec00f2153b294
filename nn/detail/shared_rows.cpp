#include "nn/detail/shared_rows.hpp"

#include <vector>

#include "tensor/detail/checks.hpp"

namespace heed::detail {

Variable attend_to_shared_rows(const Variable& queries, const nn::KeysValues& memory,
                               const nn::Mask& visible, nn::Context context, const Attend& attend) {
  const std::vector<int>& rows = memory.rows;
  if (queries.dim() != 4 || memory.keys.dim() != 4 || queries.size(0) != std::ssize(rows)) {
    throw Error("attention: got {} row numbers for the queries {} and the keys {}", rows.size(),
                queries.shape(), memory.keys.shape());
  }
  require_indices("attention", "row", from_ints(rows), memory.keys.size(0));
  const auto attend_to = [&](const Variable& some_queries, const auto& pick) {
    const bool has_rows = visible.dim() == 4 && visible.size(0) > 1;
    return attend(some_queries, {pick(memory.keys), pick(memory.values)},
                  has_rows ? pick(visible) : visible);
  };
  if (nn::is_plain(context) || queries.size(2) != 1) {
    return attend_to(queries, [&](const auto& x) { return index_select(x, 0, from_ints(rows)); });
  }
  // Nothing need be copied: neighbouring rows that share keys go as the queries of one sequence.
  std::vector<Variable> parts;
  for (Index first = 0, end = 0; first < std::ssize(rows); first = end) {
    while (end < std::ssize(rows) && rows[end] == rows[first]) ++end;
    const Variable together =
        transpose(slice(queries, 0, first, end), 0, 2);  // [1, heads, rows, d_k]
    const auto own_row = [row = rows[first]](const auto& x) { return slice(x, 0, row, row + 1); };
    parts.push_back(transpose(attend_to(together, own_row), 0, 2));
  }
  return parts.size() == 1 ? parts.front() : cat(parts);
}

}  // namespace heed::detail
