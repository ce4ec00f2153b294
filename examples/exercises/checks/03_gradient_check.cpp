#include "examples/exercises/03_gradient_check.hpp"

#include "examples/exercises/solutions/03_gradient_check.hpp"
#include "examples/support/checker.hpp"

using namespace heed;

namespace {

using Scalar = std::function<double(const Tensor&)>;

Tensor vector_of(const std::vector<double>& values) {
  return from_values(values, {-1}, DType::float64);
}

double sum_of_cubes(const Tensor& x) { return sum(pow(x, 3)).item(); }
double product(const Tensor& x) { return x.at({0}) * x.at({1}) * x.at({2}); }

enum class Slip { one_sided, over_h, times_h, not_put_back, all_at_once };

template <Slip slip>
Tensor attempt(const Scalar& f, const Tensor& x, double h) {
  Tensor gradient = zeros_like(x);
  for (Index i = 0; i < x.size(0); ++i) {
    const Tensor nudge =
        slip == Slip::all_at_once ? h * ones_like(x) : h * select(eye(x.size(0), x.dtype()), 0, i);
    double slope = (f(x + nudge) - f(x - nudge)) / (2 * h);
    if (slip == Slip::one_sided) slope = (f(x + nudge) - f(x)) / h;
    if (slip == Slip::over_h) slope *= 2;
    if (slip == Slip::times_h) slope *= h * h;
    if (slip == Slip::not_put_back) x.add_(nudge, -1);
    gradient.set_({i}, slope);
  }
  return gradient;
}

}  // namespace

int main(int argc, char** argv) {
  return checker::check(
      argc, argv, exercise::numeric_gradient, solution::numeric_gradient,
      {
          {"f = Σ x³ at [2, 1], with h = 0.1",
           [](auto gradient) { return gradient(sum_of_cubes, vector_of({2, 1}), 0.1); },
           tensor({12.01, 3.01})},
          {"f = x₀ x₁ x₂ at [2, 3, 5], with h = 0.5",
           [](auto gradient) { return gradient(product, vector_of({2, 3, 5}), 0.5); },
           tensor({15, 10, 6})},
          {"f = Σ x³ at [2, 1], with h = 1e-6",
           [](auto gradient) { return gradient(sum_of_cubes, vector_of({2, 1}), 1e-6); },
           tensor({12, 3})},
          {"x = [2, 3, 5] is the same afterwards",
           [](auto gradient) {
             Tensor x = vector_of({2, 3, 5});
             gradient(product, x, 0.5);
             return x;
           },
           tensor({2, 3, 5})},
      },
      {
          {"That is the one-sided difference. Compare f at x + h with f at x − h.",
           attempt<Slip::one_sided>},
          {"x + h and x − h are 2h apart, so divide by 2h.", attempt<Slip::over_h>},
          {"`/ 2 * h` multiplies by h. Write `/ (2 * h)`.", attempt<Slip::times_h>},
          {"Each number stays nudged. Put it back, or work on x.clone(): a copied Tensor shares "
           "its memory.",
           attempt<Slip::not_put_back>},
          {"You nudged all of x at once. Nudge one number at a time.", attempt<Slip::all_at_once>},
      });
}
