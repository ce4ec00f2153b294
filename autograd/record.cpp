#include "autograd/record.hpp"

#include <algorithm>

#include "autograd/detail/node.hpp"
#include "autograd/modes.hpp"
#include "tensor/aliasing.hpp"
#include "tensor/detail/checks.hpp"

namespace heed {
namespace {

/// A write in place is not in the graph, so no gradient can be right that would pass through one.
/// The forward pass may still use such a value: only backward() refuses.
void guard_against_writes(detail::Node& node, const Tensor& value,
                          const std::vector<Variable>& inputs) {
  node.version = value.version();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const detail::Node* input = node.inputs[i].get();
    if (input == nullptr) continue;
    if (!input->version && shares_storage(value, inputs[i].value())) node.version.reset();
    if (input->is_overwritten(inputs[i].value())) {
      node.derivatives = [i](const Tensor&) -> std::vector<Tensor> {
        throw Error("input {} {}", i, detail::overwritten);
      };
    }
  }
}

}  // namespace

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
  guard_against_writes(*node, value, inputs);
  return detail::VariableAccess::make(std::move(value), std::move(node));
}

Variable record(std::string_view name, Tensor value, std::vector<Edge> edges) {
  if (!is_grad_enabled()) return record(name, std::move(value), {}, nullptr);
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
