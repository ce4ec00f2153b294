#include "nn/activations.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include "autograd/record.hpp"
#include "tensor/detail/checks.hpp"

namespace heed::nn {
namespace {

using std::numbers::pi;

/// Φ(x) = ½ erfc(−x / √2). Its derivative is the normal density, exp(−x² / 2) / √(2π).
Variable normal_cdf(const Variable& x) {
  std::vector<double> values = x.value().to_vector();
  for (double& value : values) value = 0.5 * std::erfc(-value / std::numbers::sqrt2);
  const auto derivative = [x = Saved(x)](const Tensor& grad) {
    return grad * exp(-0.5 * *x * *x) / std::sqrt(2 * pi);
  };
  return record("normal_cdf", from_values(values, x.shape(), x.dtype()), {{x, derivative}});
}

}  // namespace

Variable gelu(const Variable& x) {
  detail::require_float("gelu", x.value());
  return x * normal_cdf(x);
}

Variable gelu_tanh(const Variable& x) {
  detail::require_float("gelu_tanh", x.value());
  return 0.5 * x * (1 + tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)));
}

Variable silu(const Variable& x) {
  detail::require_float("silu", x.value());
  return x * sigmoid(x);
}

}  // namespace heed::nn
