// The backward pass: the chain rule, applied to each operation from the last to the first.
#include <ranges>
#include <unordered_map>

#include "autograd/detail/node.hpp"
#include "autograd/modes.hpp"
#include "tensor/detail/checks.hpp"
#include "tensor/kernels/storage.hpp"
#include "tensor/ops.hpp"

namespace heed::detail {
namespace {

/// total += term. A value that was used twice gets the sum of both gradients.
void accumulate(Tensor& total, Tensor term) {
  if (!total.defined()) {
    total = std::move(term);
  } else if (kernels::is_sole_owner(total)) {
    total.add_(term);
  } else {
    total = total + term;  // another node may hold the same tensor, as both inputs of + do
  }
}

void keep(Node& node, Tensor grad) {
  accumulate(node.grad, std::move(grad));
  // Clipping writes to gradients in place, so each must have memory of its own.
  if (!kernels::is_sole_owner(node.grad)) node.grad = node.grad.clone();
}

/// An input that was broadcast was used many times, so its gradient is the sum over those uses.
Tensor fit_to(const Node& input, std::size_t position, const Tensor& grad) {
  if (!grad.defined()) throw Error("no gradient came back for input {}", position);
  if (grad.dtype() != input.dtype || !broadcasts_to(input.shape, grad.shape())) {
    throw Error("input {} is {} {}, but its gradient is {} {}", position, input.dtype, input.shape,
                grad.dtype(), grad.shape());
  }
  if (is_anomaly_enabled()) require_finite(grad, fmt::format("the gradient of input {}", position));
  return sum_to(grad, input.shape);
}

/// The gradients of a node's inputs. Its derivatives are then dropped, with all that they saved.
std::vector<Tensor> differentiate(Node& node, const Tensor& grad) {
  try {
    const Scope unplaced("");
    std::vector<Tensor> grads = std::exchange(node.derivatives, nullptr)(grad);
    if (grads.size() != node.inputs.size()) {
      throw Error("{} gradients came back for {} inputs", grads.size(), node.inputs.size());
    }
    for (std::size_t i = 0; i < grads.size(); ++i) {
      if (node.inputs[i]) grads[i] = fit_to(*node.inputs[i], i, grads[i]);
    }
    return grads;
  } catch (const Error& error) {
    const Scope scope(node.module);
    throw Error("backward of {}: {}", node.operation, error.what());
  }
}

}  // namespace

void run_backward(Node& root, const Tensor& grad) {
  const std::vector<Node*> nodes = ancestry(root);
  for (const Node* node : nodes) {
    if (!node->is_parameter() && !node->derivatives) {
      throw Error(
          "backward: the graph was freed by an earlier backward(), from {} on. Run the "
          "forward pass again, or add the losses and call backward() once",
          node->operation);
    }
  }

  const NoGrad no_grad;
  std::unordered_map<const Node*, Tensor> grads = {{&root, grad}};
  // In reverse order, every use of a node comes before the node, so its gradient is complete.
  for (Node* node : nodes | std::views::reverse) {
    Tensor node_grad = std::move(grads[node]);
    if (!node->is_parameter()) {
      std::vector<Tensor> input_grads = differentiate(*node, node_grad);
      for (std::size_t i = 0; i < input_grads.size(); ++i) {
        if (node->inputs[i]) accumulate(grads[node->inputs[i].get()], std::move(input_grads[i]));
      }
    }
    if (node->keeps_grad) keep(*node, std::move(node_grad));
  }
}

}  // namespace heed::detail
