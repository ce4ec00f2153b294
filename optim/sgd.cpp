#include "optim/sgd.hpp"

#include <utility>

#include "optim/detail/checks.hpp"
#include "tensor/ops.hpp"

namespace heed::optim {

SGD::SGD(std::vector<Variable> parameters, const SGDOptions& options)
    : Optimizer(std::move(parameters), options.lr), options_(options) {
  detail::check_fraction("SGD", "momentum", options.momentum);
  detail::check_not_negative("SGD", "weight_decay", options.weight_decay);
  if (options.momentum == 0) return;
  for (const Variable& weight : this->parameters()) {
    velocities_.push_back(zeros_like(weight.value()));
  }
}

void SGD::step() {
  for (std::size_t i = 0; i < parameters().size(); ++i) {
    const Tensor& weight = parameters()[i].value();
    Tensor direction = parameters()[i].grad();
    if (!direction.defined()) continue;
    if (options_.weight_decay > 0) direction = direction + options_.weight_decay * weight;
    if (options_.momentum > 0) {
      velocities_[i] = options_.momentum * velocities_[i].to(weight.dtype()) + direction;
      direction = velocities_[i];
    }
    weight.add_(direction, -lr());
  }
}

NamedTensors SGD::state_dict() const {
  NamedTensors state;
  for (std::size_t i = 0; i < velocities_.size(); ++i) {
    state[fmt::format("{}.velocity", i)] = velocities_[i];
  }
  return state;
}

}  // namespace heed::optim
