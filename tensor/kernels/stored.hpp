// The ways in which files store a number, and their conversion to heed's dtypes.
#pragma once

#include <string_view>

#include "tensor/tensor.hpp"

namespace heed::kernels {

enum class Stored { f64, f32, f16, bf16, i64, i32, i16, i8, u8, boolean };

/// Fills a contiguous `out` from little-endian bytes at any alignment. Its dtype must be float32
/// for the narrower floats, and int32 for all integers. No value changes. The result is false if
/// an integer is too large for that.
[[nodiscard]] bool decode_stored(std::string_view bytes, Stored type, const Tensor& out);

}  // namespace heed::kernels
