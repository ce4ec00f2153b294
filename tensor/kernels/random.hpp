// Random choices for many elements at once. Element i's is a hash of (key, i), so any thread can
// make any part, and the backward pass can make it again rather than store it.
#pragma once

#include <cstdint>

#include "tensor/tensor.hpp"

namespace heed::kernels {

/// Each element true with the given probability.
Tensor bernoulli(const Shape& shape, double probability, std::uint64_t key);

/// x / keep where bernoulli(x.shape(), keep, key) is true and 0 elsewhere, plus `skip` if defined.
Tensor dropout_add(const Tensor& skip, const Tensor& x, double keep, std::uint64_t key);

}  // namespace heed::kernels
