#include "tensor/kernels/stored.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#include "tensor/kernels/storage.hpp"

namespace heed::kernels {
namespace {

/// A bfloat16 is the upper half of a float32.
float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

/// A float16 has a sign, 5 bits of exponent (plus 15) and 10 of fraction. A float32 has 8 (plus
/// 127) and 23.
float from_float16(std::uint16_t half) {
  const std::uint32_t bits = half;
  const std::uint32_t sign = (bits & 0x8000) << 16;
  const std::uint32_t exponent = (bits >> 10) & 0x1f;
  const std::uint32_t fraction = bits & 0x3ff;
  if (exponent == 0) {  // zero, or a subnormal number
    const float size = static_cast<float>(fraction) * 0x1p-24F;
    return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(size));
  }
  const std::uint32_t wide_exponent = exponent == 0x1f ? 0xff : exponent - 15 + 127;  // ∞ or NaN
  return std::bit_cast<float>(sign | (wide_exponent << 23) | (fraction << 13));
}

template <class From, class To, class Convert = std::identity>
void decode_each(std::string_view bytes, const Tensor& out, Convert convert = {}) {
  To* const values = data<To>(out);
  for (std::size_t i = 0; i < bytes.size() / sizeof(From); ++i) {
    From stored;
    std::memcpy(&stored, bytes.data() + i * sizeof(From), sizeof stored);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign
    values[i] = static_cast<To>(convert(stored));
  }
}

}  // namespace

bool decode_stored(std::string_view bytes, Stored type, const Tensor& out) {
  bool fits = true;
  switch (type) {
    case Stored::f64:
    case Stored::f32:
    case Stored::i32:
      if (!bytes.empty()) std::memcpy(first_byte(out), bytes.data(), bytes.size());
      break;
    case Stored::f16:
      decode_each<std::uint16_t, float>(bytes, out, from_float16);
      break;
    case Stored::bf16:
      decode_each<std::uint16_t, float>(bytes, out, from_bfloat16);
      break;
    case Stored::i64:
      decode_each<std::int64_t, std::int32_t>(bytes, out, [&](std::int64_t value) {
        fits = fits && std::in_range<std::int32_t>(value);
        return value;
      });
      break;
    case Stored::i16:
      decode_each<std::int16_t, std::int32_t>(bytes, out);
      break;
    case Stored::i8:
      decode_each<std::int8_t, std::int32_t>(bytes, out);
      break;
    case Stored::u8:
      decode_each<std::uint8_t, std::int32_t>(bytes, out);
      break;
    case Stored::boolean:
      decode_each<std::uint8_t, Bool>(bytes, out, [](std::uint8_t byte) { return byte != 0; });
      break;
  }
  return fits;
}

}  // namespace heed::kernels
