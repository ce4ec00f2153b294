#include "nn/masks.hpp"

#include "tensor/ops.hpp"

namespace heed::nn {

Mask padding_mask(const Tensor& ids, int pad) { return unsqueeze(ids != pad, -2); }

Mask causal_mask(Index length, Index past) {
  if (length < 0 || past < 0) {
    throw Error("causal_mask: got length {} and past {}; neither may be negative", length, past);
  }
  // Query i sees key j if j ≤ past + i. The rows 100, 110, 111 are all windows on the one row
  // 11100, each starting a place further left, so a view with the stride −1 needs no square of
  // memory.
  const Index keys = past + length;
  const Tensor ones_then_zeros = arange(keys + length) < keys;
  return as_strided(ones_then_zeros, {length, keys}, {-1, 1}, length - 1);
}

}  // namespace heed::nn
