#include "optim/clip.hpp"

#include <cmath>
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
  std::vector<Tensor> lengths(counted.size());
  const auto measure = [&](Index i) { lengths[i] = norm(counted[i].grad()); };
  Index numbers = 0;
  for (const Variable& parameter : counted) numbers += parameter.numel();
  base::parallel_tasks(std::ssize(counted), measure, base::threads_worth(1 + numbers / 16384));
  if (lengths.empty()) return 0;
  for (Tensor& length : lengths) length = length.to(DType::float64).to(lengths.front().device());
  double squares = 0;
  for (const double length : stack(lengths).to_vector())
    squares += std::pow(length, 2);  // one read
  return std::sqrt(squares);
}

double clip_grad_norm(const std::vector<Variable>& parameters, double max_norm) {
  if (std::isnan(max_norm) || max_norm <= 0) {
    throw Error("clip_grad_norm: max_norm must be above 0, but is {}", max_norm);
  }
  const double length = grad_norm(parameters);
  detail::clip(parameters, length, max_norm);
  return length;
}

void detail::clip(const std::vector<Variable>& parameters, double length, double max_norm) {
  if (!std::isfinite(length) || length <= max_norm) return;
  for (const Variable& parameter : with_gradients(parameters)) {
    // Not in place: two parameters may have been handed the same tensor as their gradient.
    parameter.set_grad(parameter.grad() * (max_norm / length));
  }
}

}  // namespace heed::optim
