#include "autograd/record.hpp"

#include <algorithm>

#include "autograd/detail/node.hpp"
#include "autograd/modes.hpp"
#include "tensor/detail/checks.hpp"

namespace heed {

Saved::Saved(Tensor tensor) : tensor_(std::move(tensor)), version_(tensor_.version()) {}

const Tensor& Saved::operator*() const {
  if (tensor_.version() != version_) {
    throw Error(
        "a {} tensor that it saved has been overwritten since the forward pass. Call "
        "backward() before changing it",
        tensor_.shape());
  }
  return tensor_;
}

Variable record(std::string_view name, Tensor value, const std::vector<Variable>& inputs,
                std::function<std::vector<Tensor>(const Tensor&)> derivatives) {
  detail::require_defined(name, value);
  if (is_anomaly_enabled()) detail::require_finite(value, fmt::format("{}: its result", name));
  if (!is_grad_enabled() || std::ranges::none_of(inputs, &Variable::requires_grad)) return value;

  detail::require_float(name, value);
  auto node = std::make_shared<detail::Node>(name, value);
  node->inputs.reserve(inputs.size());
  for (const Variable& input : inputs) node->inputs.push_back(detail::VariableAccess::node(input));
  node->derivatives = std::move(derivatives);
  return detail::VariableAccess::make(std::move(value), std::move(node));
}

Variable record(std::string_view name, Tensor value, std::vector<Edge> edges) {
  std::vector<Variable> inputs;
  inputs.reserve(edges.size());
  for (Edge& edge : edges) {
    if (!edge.input.requires_grad()) edge.derivative = nullptr;
    inputs.push_back(std::exchange(edge.input, Variable()));  // the graph must not keep its value
  }
  return record(name, std::move(value), inputs, [edges = std::move(edges)](const Tensor& grad) {
    std::vector<Tensor> grads;
    grads.reserve(edges.size());
    for (const Edge& edge : edges)
      grads.push_back(edge.derivative ? edge.derivative(grad) : Tensor());
    return grads;
  });
}

}  // namespace heed
