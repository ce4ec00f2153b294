#include "nn/masks.hpp"

#include "nn/context.hpp"
#include "nn/detail/checks.hpp"
#include "nn/fused/fused.hpp"
#include "tensor/ops.hpp"

namespace heed::nn {

Mask padding_mask(const Tensor& ids, int pad) { return unsqueeze(ids != pad, -2); }

Mask causal_mask(Index length, Index past) {
  if (!is_plain()) return fused::causal_mask(length, past);
  detail::check_causal_mask(length, past);
  const Tensor query = unsqueeze(arange(length) + past, 1);  // positions, as a column
  const Tensor key = arange(past + length);                  // and as a row
  return key <= query;
}

}  // namespace heed::nn
