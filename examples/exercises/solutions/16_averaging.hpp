#pragma once

#include <vector>

#include "tensor/ops.hpp"
#include "tensor/safetensors.hpp"

namespace solution {
using namespace heed;

inline NamedTensors average(const std::vector<NamedTensors>& checkpoints) {
  NamedTensors means;
  for (const auto& [name, first] : checkpoints.front()) {
    Tensor total = zeros_like(first);
    for (const NamedTensors& checkpoint : checkpoints) total = total + checkpoint.at(name);
    means[name] = total / std::ssize(checkpoints);
  }
  return means;
}

}  // namespace solution
