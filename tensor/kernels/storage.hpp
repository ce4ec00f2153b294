// The memory behind tensors, and the kernels' way in to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "tensor/tensor.hpp"

namespace heed::detail {

/// A copy of a weight, laid out for gemm: see packed_weight.hpp.
struct PackedWeight {
  Tensor panels;
  // Which view of the storage was packed, and when.
  std::uint64_t version;
  Index offset;
  Shape shape;
  Shape strides;
};

/// A block of uninitialised bytes, aligned for any vector instruction.
class Storage {
 public:
  explicit Storage(std::size_t size);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  std::byte* bytes() const { return bytes_; }
  std::size_t size() const { return size_; }

  std::uint64_t version = 0;
  std::shared_ptr<const PackedWeight> packed;  // guarded by base::mutex_for(this)

 private:
  std::byte* bytes_ = nullptr;
  std::size_t size_;
  std::size_t capacity_;
};

struct TensorAccess {
  static const std::shared_ptr<Storage>& storage(const Tensor& x) { return x.storage_; }
  static Index offset(const Tensor& x) { return x.offset_; }
  static Tensor make(std::shared_ptr<Storage> storage, DType dtype, const Shape& shape,
                     const Shape& strides, Index offset);
};

}  // namespace heed::detail

namespace heed::kernels {

/// A contiguous tensor whose elements are yet to be written.
Tensor empty(const Shape& shape, DType dtype);

/// x's storage under another layout, starting `offset` elements from x's first. Nothing is checked.
Tensor view(const Tensor& x, const Shape& shape, const Shape& strides, Index offset = 0);

Index element_size(DType dtype);

/// Whether nothing but x can see its storage, and x fills it in order: then it may be overwritten.
bool is_sole_owner(const Tensor& x);

/// Raises x's version, as every write in place must.
void mark_overwritten(const Tensor& x);

/// The elements of x as they lie in memory, row after row.
void append_bytes(std::string& bytes, const Tensor& x);

/// How a boolean element is stored: 0 or 1.
using Bool = std::uint8_t;

/// x's first element.
template <class T>
T* data(const Tensor& x) {
  using Access = detail::TensorAccess;
  return reinterpret_cast<T*>(Access::storage(x)->bytes()) + Access::offset(x);
}
std::byte* first_byte(const Tensor& x);

/// For a dtype that the caller should have refused, or a value that is no dtype at all.
[[noreturn]] void refuse_dtype(DType dtype);

/// Calls body<T>() with the C++ type of a dtype: `for_float(dtype, [&]<class T> { … })`.
template <class Body>
auto for_float(DType dtype, const Body& body) {
  switch (dtype) {
    case DType::float32:
      return body.template operator()<float>();
    case DType::float64:
      return body.template operator()<double>();
    case DType::int32:
    case DType::boolean:
      break;
  }
  refuse_dtype(dtype);
}
template <class Body>
auto for_number(DType dtype, const Body& body) {
  switch (dtype) {
    case DType::float32:
    case DType::float64:
      return for_float(dtype, body);
    case DType::int32:
      return body.template operator()<std::int32_t>();
    case DType::boolean:
      break;
  }
  refuse_dtype(dtype);
}
template <class Body>
auto for_any(DType dtype, const Body& body) {
  switch (dtype) {
    case DType::float32:
    case DType::float64:
    case DType::int32:
      return for_number(dtype, body);
    case DType::boolean:
      return body.template operator()<Bool>();
  }
  refuse_dtype(dtype);
}

}  // namespace heed::kernels
