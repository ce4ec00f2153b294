// The gradient check itself, and random expression graphs put through it.
#include "autograd/gradcheck.hpp"

#include "autograd/ops.hpp"
#include "autograd/record.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using In = const std::vector<Variable>&;

/// x³, with `offset` added to its derivative.
Variable cube(const Variable& x, const Tensor& offset) {
  const auto derivative = [x = Saved(x), offset](const Tensor& grad) {
    return grad * (3 * pow(*x, 2) + offset.to(DType::float64));
  };
  return record("cube", pow(x.value(), 3), {{x, derivative}});
}

// Each step of a random graph takes matrices whose sides are 1 or 3, so any two broadcast, and
// gives another. All are smooth, so that central differences are right everywhere.
using Step = Variable (*)(const Variable&, const Variable&);
using V = const Variable&;

Variable square(V x) { return broadcast_to(x, {3, 3}); }

const std::vector<Step> steps = {
    [](V a, V b) { return a + b; },
    [](V a, V b) { return a - b; },
    [](V a, V b) { return a * tanh(b); },
    [](V a, V b) { return a / (2 + sin(b)); },
    [](V a, V b) { return matmul(square(a), square(cos(b))) / 3; },
    [](V a, V b) { return where(eye(3, DType::boolean), a, b); },
    [](V a, V b) { return slice(cat({square(a), square(b)}), 0, 1, 6, 2); },
    [](V a, V b) { return mean(stack({square(a), square(b)}, 1), 1); },
    [](V a, V b) { return index_add(square(a), 1, from_ints({2, 0, 2}), square(b)); },
    [](V a, V) { return -transpose(a); },
    [](V a, V) { return reshape(transpose(a), a.shape()); },
    [](V a, V) { return sum(a, 0, true); },
    [](V a, V) { return unsqueeze(select(a, 1, -1), 1); },
    [](V a, V) { return index_select(square(a), 0, from_ints({1, 1, 0})); },
    [](V a, V) { return gather(square(a), 1, from_ints({2, 0, 0}, {3, 1})); },
    [](V a, V) { return exp(sigmoid(a)); },
    [](V a, V) { return log(1 + a * a); },
    [](V a, V) { return sqrt(1 + pow(a, 2)); },
};

/// Each step reads any of the earlier values, so some are used many times and some never.
Variable random_graph(std::vector<Variable> values, Rng rng) {
  const auto pick = [&](const auto& items) { return items[rng.integer(0, std::ssize(items))]; };
  values.emplace_back(randn({1, 3}, rng, DType::float64));  // a constant
  for (Index left = rng.integer(3, 25); left > 0; --left) {
    const Step step = pick(steps);
    const Variable first = rng.uniform() < 0.5 ? values.back() : pick(values);
    values.push_back(step(first, pick(values)));
  }
  return values.back() + pick(values);
}

}  // namespace

TEST_CASE("a derivative planted wrong, 11 for x³ at 2, fails with the place and both values") {
  const GradcheckResult result = gradcheck(
      [](In x) { return x[0] + cube(x[1], tensor({0, -1, 0})); }, {tensor(5), tensor({1, 2, 3})});
  CHECK_FALSE(result.passed);
  CHECK(result.entries == 12);
  CHECK(result.analytic == 11);
  CHECK(result.numeric == doctest::Approx(12).epsilon(1e-8));
  CHECK(to_string(result) ==
        "FAILED at input 1 [1], output [1]: backward gives 11 and central differences give 12");
}

TEST_CASE("the right derivative passes, and one off by a thousandth, NaN or missing fails") {
  const auto passes = [](double offset, const GradcheckOptions& options = {}) {
    return gradcheck([=](In x) { return cube(x[0], tensor(offset)); }, {tensor(2)}, options).passed;
  };
  CHECK(passes(0));
  CHECK_FALSE(passes(1e-3));
  CHECK(passes(1e-3, {.rtol = 1e-3}));
  CHECK(passes(1e-3, {.atol = 1e-2}));
  CHECK_FALSE(passes(not_a_number));
  CHECK_FALSE(passes(infinity));
  CHECK_FALSE(gradcheck([](In x) { return x[0].detach(); }, {tensor(2)}).passed);
}

TEST_CASE("errors that cancel in a sum of outputs are found, as the whole Jacobian is compared") {
  const auto swapped = [](In x) {
    const auto derivative = [](const Tensor& grad) { return transpose(grad); };
    return record("identity", x[0].value(), {{x[0], derivative}});
  };
  CHECK_FALSE(gradcheck(swapped, {ones({2, 2})}).passed);
}

TEST_CASE("checking parameters leaves their values and gradients as they were, even on an error") {
  const Variable w = parameter(tensor({0.1, 0.7}, DType::float64));
  w.set_grad(tensor({5, 6}, DType::float64));
  const GradcheckResult result = gradcheck([&] { return sum(w * w); }, {{"w", w}});
  CHECK(result.passed);
  CHECK(result.input == "w");
  const auto fails_when_moved = [&] {
    if (w.value().at({0}) != 0.1) throw Error("moved");
    return sum(w);
  };
  CHECK_ERROR(gradcheck(fails_when_moved, {{"w", w}}), "moved");
  CHECK(w.value().to_vector() == Values{0.1, 0.7});
  CHECK(w.grad().to_vector() == Values{5, 6});
}

TEST_CASE("a check that could prove nothing is refused") {
  const Variable w = parameter(ones({2}));
  const auto total = [](In x) { return sum(x[0]); };
  CHECK_ERROR(gradcheck([&] { return sum(w); }, {{"w", w}}), "w is float32. Convert the module");
  CHECK_ERROR(gradcheck([&] { return sum(w); }, {{"w", w.detach()}}), "w is not a parameter");
  CHECK_ERROR(gradcheck(total, {zeros({0})}), "nothing to check");
  CHECK_ERROR(gradcheck(total, {ones({2})}, {.step = 0}), "got step 0");
  const NoGrad no_grad;
  CHECK_ERROR(gradcheck(total, {ones({2})}), "cannot run under NoGrad");
}

TEST_CASE("random expression graphs agree with central differences") {
  for (int seed = 0; seed < 300; ++seed) {
    Rng rng(seed);
    const std::vector inputs = {randn({3, 3}, rng), randn({3, 1}, rng), randn({1, 1}, rng)};
    const GradcheckResult result = gradcheck([&](In x) { return random_graph(x, rng); }, inputs);
    CHECK_MESSAGE(result.passed, "seed ", seed, ": ", to_string(result));
  }
}
