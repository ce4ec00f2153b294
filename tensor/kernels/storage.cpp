#include "tensor/kernels/storage.hpp"

#include <limits>
#include <utility>

#include "tensor/detail/checks.hpp"
#include "tensor/kernels/memory.hpp"

namespace heed::detail {

Storage::Storage(std::size_t size) : size_(size) {
  const kernels::Block block = kernels::allocate(size);
  bytes_ = block.bytes;
  capacity_ = block.capacity;
}

Storage::~Storage() { kernels::release({bytes_, capacity_}); }

Tensor TensorAccess::make(std::shared_ptr<Storage> storage, DType dtype, const Shape& shape,
                          const Shape& strides, Index offset) {
  Tensor x;
  x.storage_ = std::move(storage);
  x.dtype_ = dtype;
  x.shape_ = shape;
  x.strides_ = strides;
  x.offset_ = x.numel() == 0 ? 0 : offset;
  return x;
}

}  // namespace heed::detail

namespace heed::kernels {

using detail::TensorAccess;

Tensor empty(const Shape& shape, DType dtype) {
  const Index bytes = detail::checked_numel("tensor", shape) * element_size(dtype);
  if (std::cmp_greater(bytes, std::numeric_limits<std::ptrdiff_t>::max())) {  // a 32-bit system
    throw Error("out of memory: a tensor of shape {} is larger than this system can address",
                shape);
  }
  return TensorAccess::make(std::make_shared<detail::Storage>(bytes), dtype, shape,
                            detail::contiguous_strides(shape), 0);
}

Tensor view(const Tensor& x, const Shape& shape, const Shape& strides, Index offset) {
  return TensorAccess::make(TensorAccess::storage(x), x.dtype(), shape, strides,
                            TensorAccess::offset(x) + offset);
}

void refuse_dtype(DType dtype) {
  throw Error("this operation has no kernel for dtype number {}", static_cast<int>(dtype));
}

Index element_size(DType dtype) {
  return for_any(dtype, []<class T> { return Index{sizeof(T)}; });
}

std::byte* first_byte(const Tensor& x) {
  return TensorAccess::storage(x)->bytes() + TensorAccess::offset(x) * element_size(x.dtype());
}

bool is_sole_owner(const Tensor& x) {
  const auto& storage = TensorAccess::storage(x);
  return storage.use_count() == 1 && x.is_contiguous() &&
         std::cmp_equal(storage->size(), x.numel() * element_size(x.dtype()));
}

void mark_overwritten(const Tensor& x) { ++TensorAccess::storage(x)->version; }

void append_bytes(std::string& bytes, const Tensor& x) {
  const Tensor rows = x.contiguous();
  bytes.append(reinterpret_cast<const char*>(first_byte(rows)),
               x.numel() * element_size(x.dtype()));
}

}  // namespace heed::kernels
