#include "optim/clip.hpp"

#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "tensor/ops.hpp"

namespace heed::optim {

double grad_norm(const std::vector<Variable>& parameters) {
  std::vector<double> squares(parameters.size());
  base::parallel_tasks(std::ssize(parameters), [&](Index i) {
    const Tensor& grad = parameters[i].grad();
    if (grad.defined()) squares[i] = std::pow(norm(grad).item(), 2);
  });
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
}

double clip_grad_norm(const std::vector<Variable>& parameters, double max_norm) {
  if (std::isnan(max_norm) || max_norm <= 0) {
    throw Error("clip_grad_norm: max_norm must be above 0, but is {}", max_norm);
  }
  const double length = grad_norm(parameters);
  if (!std::isfinite(length) || length <= max_norm) return length;
  for (const Variable& parameter : parameters) {
    // Not in place: two parameters may have been handed the same tensor as their gradient.
    if (parameter.grad().defined()) parameter.set_grad(parameter.grad() * (max_norm / length));
  }
  return length;
}

}  // namespace heed::optim
