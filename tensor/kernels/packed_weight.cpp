#include "tensor/kernels/packed_weight.hpp"

#include "base/locks.hpp"
#include "tensor/kernels/gemm_pack.hpp"

namespace heed::kernels {
namespace {

template <class T>
Tensor pack(const Tensor& weight) {
  const Matrix<T> b = matrix_of<T>(weight).transposed();
  constexpr Index width = tile_width<T>;
  Tensor panels = empty({round_up(b.columns, width) / width, b.rows, width}, weight.dtype());
  for (Index j = 0; j < b.columns; j += lanes<T>) {
    pack_strip(b.column_range(j, std::min(lanes<T>, b.columns - j)),
               matrix_of<T>(panels, j / width).data + j % width, width);
  }
  return panels;
}

}  // namespace

Tensor packed_transpose(const Tensor& weight) {
  detail::Storage& storage = *detail::TensorAccess::storage(weight);
  const Index offset = detail::TensorAccess::offset(weight);
  std::unique_lock lock(base::mutex_for(&storage));
  std::shared_ptr<const detail::PackedWeight> kept = storage.packed;
  lock.unlock();
  if (kept && kept->version == storage.version && kept->offset == offset &&
      kept->shape == weight.shape() && kept->strides == weight.strides()) {
    return kept->panels;
  }
  // Two threads may both get here. They make equal copies, and the later one is kept.
  Tensor panels = for_float(weight.dtype(), [&]<class T> { return pack<T>(weight); });
  kept = std::make_shared<const detail::PackedWeight>(
      detail::PackedWeight{panels, storage.version, offset, weight.shape(), weight.strides()});
  lock.lock();
  storage.packed.swap(kept);
  lock.unlock();  // before the old copy is freed, which takes a lock too
  return panels;
}

}  // namespace heed::kernels
