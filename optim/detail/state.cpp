#include "optim/detail/state.hpp"

#include "tensor/create.hpp"

namespace heed::optim::detail {

void fit_state(std::vector<Tensor>& state, const std::vector<Variable>& parameters) {
  state.resize(parameters.size());
  for (std::size_t i = 0; i < state.size(); ++i) {
    const Variable& weight = parameters[i];
    if (!state[i].defined()) {
      if (!weight.is_frozen()) state[i] = zeros(weight.shape(), weight.dtype());
    } else if (state[i].dtype() != weight.dtype()) {  // the model has been converted since
      state[i] = state[i].to(weight.dtype());
    }
  }
}

void name_state(const std::vector<Tensor>& state, std::string_view name, NamedTensors& named) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (state[i].defined()) named[fmt::format("{}.{}", i, name)] = state[i];
  }
}

}  // namespace heed::optim::detail
