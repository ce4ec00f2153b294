// Whether writing to one tensor could change another.
#pragma once

#include "tensor/safetensors.hpp"

namespace heed {

/// Whether both are views of one storage, even of different parts of it.
bool shares_storage(const Tensor& a, const Tensor& b);

/// Copies into each of `targets` the source of the same name, as if all at once: a source that is
/// itself one of the targets gives the values that it had before the call.
void copy_all_(const NamedTensors& targets, NamedTensors sources);

}  // namespace heed
