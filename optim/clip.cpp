#include "optim/clip.hpp"

#include <cmath>
#include <numeric>
#include <unordered_set>

#include "base/parallel.hpp"
#include "tensor/ops.hpp"

namespace heed::optim {
namespace {

/// Those that have a gradient, each once.
std::vector<Variable> with_gradients(const std::vector<Variable>& parameters) {
  std::unordered_set<const Tensor*> seen;  // handles to one parameter have the same grad()
  std::vector<Variable> found;
  for (const Variable& parameter : parameters) {
    const Tensor& grad = parameter.grad();
    if (grad.defined() && seen.insert(&grad).second) found.push_back(parameter);
  }
  return found;
}

}  // namespace

double grad_norm(const std::vector<Variable>& parameters) {
  const std::vector<Variable> counted = with_gradients(parameters);
  std::vector<double> squares(counted.size());
  base::parallel_tasks(std::ssize(counted),
                       [&](Index i) { squares[i] = std::pow(norm(counted[i].grad()).item(), 2); });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

double clip_grad_norm(const std::vector<Variable>& parameters, double max_norm) {
  if (std::isnan(max_norm) || max_norm <= 0) {
    throw Error("clip_grad_norm: max_norm must be above 0, but is {}", max_norm);
  }
  const double length = grad_norm(parameters);
  if (!std::isfinite(length) || length <= max_norm) return length;
  for (const Variable& parameter : with_gradients(parameters)) {
    // Not in place: two parameters may have been handed the same tensor as their gradient.
    parameter.set_grad(parameter.grad() * (max_norm / length));
  }
  return length;
}

}  // namespace heed::optim
