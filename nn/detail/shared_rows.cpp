#include "nn/detail/shared_rows.hpp"

#include <cmath>
#include <vector>

#include "autograd/modes.hpp"
#include "nn/fused/fused.hpp"
#include "tensor/detail/checks.hpp"

namespace heed::detail {

Variable attend_to_shared_rows(const Variable& queries, const nn::KeysValues& memory,
                               const nn::Mask& visible, bool scaled, nn::Context context,
                               const Attend& attend) {
  const std::vector<int>& rows = memory.rows;
  if (queries.dim() != 4 || memory.keys.dim() != 4 || queries.size(0) != std::ssize(rows)) {
    throw Error("attention: got {} row numbers for the queries {} and the keys {}", rows.size(),
                queries.shape(), memory.keys.shape());
  }
  require_indices("attention", "row", from_ints(rows), memory.keys.size(0));
  if (!nn::is_plain(context) && !is_grad_enabled() && queries.size(2) == 1 &&
      queries.size(1) == memory.keys.size(1) && memory.values.shape() == memory.keys.shape()) {
    const double scale = scaled ? 1 / std::sqrt(queries.size(-1)) : 1;
    return nn::fused::attention_to_rows(queries, memory.keys, memory.values, rows, visible, scale);
  }
  const auto own = [&](const auto& x) { return index_select(x, 0, from_ints(rows)); };
  const bool has_rows = visible.dim() == 4 && visible.size(0) > 1;
  return attend(queries, {own(memory.keys), own(memory.values)}, has_rows ? own(visible) : visible);
}

}  // namespace heed::detail
