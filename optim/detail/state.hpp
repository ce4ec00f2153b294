// What an optimizer remembers for each parameter, such as a running mean of its gradient.
#pragma once

#include <string_view>
#include <vector>

#include "autograd/variable.hpp"
#include "tensor/safetensors.hpp"

namespace heed::optim::detail {

/// Brings `state` up to date: a tensor for each parameter, in its dtype, starting as zeros. A
/// frozen parameter gets none until it is unfrozen.
void fit_state(std::vector<Tensor>& state, const std::vector<Variable>& parameters);

/// Adds the tensors that exist to a state_dict, as "0.name", "1.name" and so on.
void name_state(const std::vector<Tensor>& state, std::string_view name, NamedTensors& named);

}  // namespace heed::optim::detail
