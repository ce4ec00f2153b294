#include "tensor/kernels/packed_weight.hpp"

#include "tensor/kernels/gemm_pack.hpp"

namespace heed::detail {

struct PackedWeight {
  Tensor panels;
  // Which view of the storage was packed, and when.
  std::uint64_t version;
  Index offset;
  Shape shape;
  Shape strides;
};

}  // namespace heed::detail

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
  const std::lock_guard lock(storage.packed_mutex);
  const detail::PackedWeight* kept = storage.packed.get();
  if (kept == nullptr || kept->version != storage.version || kept->offset != offset ||
      kept->shape != weight.shape() || kept->strides != weight.strides()) {
    const Tensor panels = for_float(weight.dtype(), [&]<class T> { return pack<T>(weight); });
    storage.packed = std::make_shared<const detail::PackedWeight>(
        detail::PackedWeight{panels, storage.version, offset, weight.shape(), weight.strides()});
  }
  return storage.packed->panels;
}

}  // namespace heed::kernels
