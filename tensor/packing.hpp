// Storing a weight for inference: in fewer bytes, and in the order in which a product reads it.
#pragma once

#include <cstdint>

#include "tensor/tensor.hpp"

namespace heed {

enum class WeightFormat : std::uint8_t {
  exact,     ///< bfloat16 if that changes no value, and otherwise float32
  float32,   ///< 4 bytes a number
  bfloat16,  ///< 2 bytes: the range of float32, with 8 binary digits in place of 24
  int8,      ///< 1 byte: an integer from −127 to 127, times a scale that 32 neighbours share
};

/// Rounds a float32 weight [out, in] to that format, and frees its float32 numbers. The tensor
/// keeps its dtype and shape. Linear layers and embeddings read it as it is now stored; any other
/// use first turns it back into an ordinary tensor of the rounded values.
///
/// The weight must be a whole tensor or the transpose of one, which no other thread is using.
void pack_(const Tensor& weight, WeightFormat format);

namespace detail {
/// The weight itself, or else a float32 copy, so that it stays packed.
Tensor unpacked(const Tensor& weight);
}  // namespace detail

}  // namespace heed
