// The expected values are those of PyTorch 2.13 in float64.
#include "nn/activations.hpp"

#include <cmath>

#include "nn/loss.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

Tensor five_points(DType dtype) { return tensor({-6, -1, 0, 0.5, 3}, dtype); }

void check_values(const Variable& actual, const Values& expected) {
  CHECK(difference(actual.value(), from_values(expected, {5}, DType::float64)) <
        rounding(actual.dtype()));
}

}  // namespace

TEST_CASE("GELU, its tanh form and SiLU give PyTorch's values") {
  for (const DType dtype : float_dtypes) {
    const Tensor x = five_points(dtype);
    check_values(nn::gelu(x), {-5.919525869479969e-09, -0.15865525393145702, 0, 0.34573123063700656,
                               2.99595030590511});
    check_values(nn::gelu_tanh(x), {-8.43964897967453e-11, -0.15880800939172324, 0,
                                    0.34571400982514394, 2.996362607918227});
    check_values(nn::silu(x), {-0.014835738939808647, -0.2689414213699951, 0, 0.3112296656009273,
                               2.8577223804672998});
  }
}

TEST_CASE("far from 0, all three are relu, with its gradient") {
  for (const auto activation : {nn::gelu, nn::gelu_tanh, nn::silu}) {
    const Variable x = parameter(tensor({-1e4, 1e4}));
    const Variable y = activation(x);
    sum(y).backward();
    CHECK(y.value().to_vector() == Values{0, 1e4});
    CHECK(x.grad().to_vector() == Values{0, 1});
    CHECK_ERROR(activation(arange(3)), "int32");
  }
}

TEST_CASE("binary cross-entropy gives PyTorch's values") {
  for (const DType dtype : float_dtypes) {
    const auto loss = [&](nn::Reduction reduction) {
      return nn::binary_cross_entropy_with_logits(five_points(dtype), tensor({1, 0, 1, 0.25, 1}),
                                                  reduction);
    };
    check_values(loss(nn::Reduction::none),
                 {6.00247568513773, 0.3132616875182228, 0.6931471805599453, 0.8490769841801067,
                  0.04858735157374206});
    CHECK(loss(nn::Reduction::sum).item() == doctest::Approx(7.906549));
    CHECK(loss(nn::Reduction::mean).item() == doctest::Approx(7.906549 / 5));
  }
}

TEST_CASE("binary cross-entropy has the gradient σ(x) − t, at 0 and for huge logits too") {
  const Variable x = parameter(tensor({-1e30, 0, 1e30, 30}));
  const Variable losses =
      nn::binary_cross_entropy_with_logits(x, from_ints({1, 1, 1, 1}), nn::Reduction::none);
  sum(losses).backward();
  CHECK(allclose(x.grad(), tensor({-1, -0.5, 0, 0})));
  CHECK(losses.value().at({0}) == doctest::Approx(1e30));
  CHECK(losses.value().at({2}) == 0);
  CHECK(losses.value().at({3}) / std::exp(-30.0) == doctest::Approx(1));  // not rounded to 0
}

TEST_CASE("binary cross-entropy refuses targets of another shape, or that are no probabilities") {
  CHECK_ERROR(nn::binary_cross_entropy_with_logits(zeros({2, 1}), zeros({2})), "reshape");
  CHECK_ERROR(nn::binary_cross_entropy_with_logits(zeros({2}), tensor({-1, 1})), "from 0 to 1");
}
