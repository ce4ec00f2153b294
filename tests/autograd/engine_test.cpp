// The backward pass, its modes, and operations that users add.
#include <thread>

#include "autograd/graph.hpp"
#include "autograd/ops.hpp"
#include "autograd/record.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

/// The gradient of the sum of function(x).
template <class Function>
Values gradient_at(const Tensor& point, const Function& function) {
  const Variable x = parameter(point);
  sum(function(x)).backward();
  return x.grad().to_vector();
}

/// x, through an operation whose derivative returns `grad` whatever it is given.
Variable with_gradient(const Variable& x, const Tensor& grad) {
  return record("faulty", x.value(), {{x, [grad](const Tensor&) { return grad; }}});
}

}  // namespace

TEST_CASE("with b = a + a and c = b + b, dc/da is 4") {
  const Variable a = parameter(tensor(1));
  const Variable b = a + a;
  (b + b).backward();
  CHECK(a.grad().item() == 4);
}

TEST_CASE("a graph with 2⁶⁰ paths is walked once a node") {
  const Variable a = parameter(tensor(1));
  Variable b = a;
  for (int i = 0; i < 60; ++i) b = b + b;
  b.backward();
  CHECK(a.grad().item() == 0x1p60);
}

TEST_CASE("a second backward on one graph says that it was freed, and changes no gradient") {
  const Variable w = parameter(tensor(3));
  const Variable square = w * w;
  square.backward();
  CHECK_ERROR(square.backward(), "the graph was freed");
  CHECK_ERROR((square + w).backward(),
              "the graph was freed by an earlier backward(), from multiply");
  CHECK(w.grad().item() == 6);
}

TEST_CASE("a chain of 200,000 additions is destroyed with or without backward") {
  for (const bool with_backward : {false, true}) {
    const Variable x = parameter(tensor(1));
    Variable total = x;
    for (int i = 0; i < 200000; ++i) total = total + x;
    CHECK(total.item() == 200001);
    if (!with_backward) continue;
    total.backward();
    CHECK(x.grad().item() == 200001);
  }
}

TEST_CASE("so is a long chain of a user's operations whose derivatives hold their inputs") {
  Variable y = parameter(tensor(1));
  for (int i = 0; i < 200000; ++i) {
    const auto derivative = [y](const Tensor& grad) { return grad * 2 * y.value(); };
    y = record("square", y.value() * y.value(), {{y, derivative}});
  }
  CHECK(y.item() == 1);
}

TEST_CASE("a broadcast input gets the sum over its uses, in its own shape") {
  const Variable column = parameter(tensor({{1}, {2}}));
  const Variable row = parameter(tensor({{10, 20, 30}}));
  sum(column * row).backward();
  CHECK(equal(column.grad(), tensor({{60}, {60}})));
  CHECK(equal(row.grad(), tensor({{3, 3, 3}})));
}

TEST_CASE("overwriting what a derivative saved is an error that names the operation") {
  const Variable w = parameter(tensor(3));
  const Variable y = w * w;
  w.value().fill_(5);
  CHECK_ERROR(y.backward(), "backward of multiply: a [] tensor that it saved has been overwritten");
  CHECK_FALSE(w.grad().defined());

  const Variable power = exp(w);
  reshape(power.value(), {1}).mul_(2);
  CHECK_ERROR(power.backward(), "backward of exp");

  const Tensor index = from_ints({0});
  const Variable picked = index_select(parameter(ones({2})), 0, index);
  index.fill_(1);
  CHECK_ERROR(picked.backward(), "backward of index_select");
}

TEST_CASE("overwriting what no derivative needs is allowed") {
  const Variable w = parameter(tensor(3));
  const Variable y = w * 2 + w;
  w.value().fill_(5);
  y.backward();
  CHECK(w.grad().item() == 3);
}

TEST_CASE("at corners and ties the gradients are PyTorch's") {
  const Tensor zero_one = tensor({0, 1});
  CHECK(gradient_at(zero_one, [](const Variable& x) { return pow(x, 0); }) == Values{0, 0});
  CHECK(gradient_at(zero_one, [](const Variable& x) { return pow(x, 1); }) == Values{1, 1});
  CHECK(gradient_at(zero_one, [](const Variable& x) { return relu(x); }) == Values{0, 1});
  CHECK(gradient_at(zero_one, [](const Variable& x) { return abs(x); }) == Values{0, 1});
  CHECK(gradient_at(zero_one, [](const Variable& x) { return maximum(x, tensor(0)); }) ==
        Values{0.5, 1});
  CHECK(gradient_at(tensor({2, 1, 2}), [](const Variable& x) { return amax(x); }) ==
        Values{0.5, 0, 0.5});
  CHECK(gradient_at(zeros({2}), [](const Variable& x) { return norm(x); }) == Values{0, 0});
  CHECK(gradient_at(tensor({-1000, 1000}), [](const Variable& x) { return sigmoid(x); }) ==
        Values{0, 0});
  CHECK(gradient_at(zeros({0, 2}), [](const Variable& x) {
          return matmul(x, ones({2, 3}));
        }).empty());
}

TEST_CASE("gradients add up over backward passes until they are zeroed") {
  const Variable w = parameter(tensor({1, 2}));
  (w * w).backward(tensor({1, 10}));
  const Tensor first = reshape(w.grad(), {-1});  // a view, which must not change
  sum(w).backward();
  CHECK(w.grad().to_vector() == Values{3, 41});
  CHECK(first.to_vector() == Values{2, 40});
  w.zero_grad();
  CHECK_FALSE(w.grad().defined());
}

TEST_CASE("each gradient has memory of its own, so one can be scaled in place") {
  const Variable a = parameter(zeros({2}));
  const Variable b = parameter(zeros({2}));
  const Tensor given = ones({2});
  (a + b).backward(given);
  a.grad().mul_(5);
  CHECK(b.grad().to_vector() == Values{1, 1});
  CHECK(given.to_vector() == Values{1, 1});

  b.zero_grad();
  sum(b).backward();  // a sum's gradient is one number, broadcast
  b.grad().set_({0}, 7);
  CHECK(b.grad().to_vector() == Values{7, 1});
}

TEST_CASE("an intermediate value keeps its gradient only on request") {
  const Variable x = parameter(tensor(3));
  const Variable kept = x * 2;
  const Variable dropped = kept * kept;
  kept.retain_grad();
  (dropped + kept).backward();
  CHECK(kept.grad().item() == 13);
  CHECK_FALSE(dropped.grad().defined());
  CHECK(x.grad().item() == 26);
}

TEST_CASE("no gradient flows through detach()") {
  CHECK(gradient_at(tensor(3), [](const Variable& x) { return x * x.detach(); }) == Values{3});
}

TEST_CASE("NoGrad records nothing, nests, and holds on its own thread only") {
  const Variable w = parameter(tensor(3));
  {
    const NoGrad outer;
    {
      const NoGrad inner;
    }
    CHECK_FALSE((w * w).requires_grad());
    CHECK_ERROR((w * w).backward(), "computed under NoGrad");
    bool recorded = false;
    std::thread([&] { recorded = (w * w).requires_grad(); }).join();
    CHECK(recorded);
  }
  CHECK((w * w).requires_grad());
}

TEST_CASE("anomaly mode names the operation and the module, forward and backward") {
  const Variable x = parameter(tensor({4, 0}));
  {
    const DetectAnomaly detect;
    Variable total;
    {
      const Scope scope("model.layer");
      CHECK_ERROR(exp(log(x)), "log: its result is not finite: element 1 of [2] is -inf");
      CHECK_ERROR(sqrt(x - 1), "is nan\n  in model.layer");
      total = sum(sqrt(x * 1));
    }
    CHECK(error_of([&] { total.backward(); }) ==
          "backward of sqrt: the gradient of input 0 is not finite: element 1 of [2] is inf\n"
          "  in model.layer");
    CHECK(is_grad_enabled());
  }
  CHECK(log(x).value().at({1}) == -infinity);
}

TEST_CASE("a user's operation joins the graph, and skips inputs that need no gradient") {
  int calls = 0;
  const auto scaled_cube = [&](const Variable& x, const Variable& scale) {
    const auto for_x = [x = Saved(x), scale = Saved(scale)](const Tensor& grad) {
      return grad * *scale * 3 * pow(*x, 2);
    };
    const auto for_scale = [&calls, x = Saved(x)](const Tensor& grad) {
      ++calls;
      return grad * pow(*x, 3);
    };
    return record("scaled_cube", scale.value() * pow(x.value(), 3),
                  {{x, for_x}, {scale, for_scale}});
  };
  const Tensor point = tensor({1, 2});
  CHECK(gradient_at(point, [&](const Variable& x) { return scaled_cube(x, tensor(2)); }) ==
        Values{6, 24});
  CHECK(calls == 0);
  CHECK(gradient_at(tensor(2), [&](const Variable& scale) { return scaled_cube(point, scale); }) ==
        Values{9});
}

TEST_CASE("a user's derivative of the wrong shape, dtype or count is refused by name") {
  const Variable x = parameter(ones({2}));
  CHECK_ERROR(sum(with_gradient(x, ones({3}))).backward(),
              "backward of faulty: input 0 is float32 [2], but its gradient is float32 [3]");
  CHECK_ERROR(sum(with_gradient(x, ones({2}, DType::float64))).backward(), "is float64 [2]");
  CHECK_ERROR(sum(with_gradient(x, Tensor())).backward(), "no gradient came back for input 0");
  const auto too_few = [](const Tensor& grad) { return std::vector{grad}; };
  CHECK_ERROR(sum(record("pair", x.value(), {x, x}, too_few)).backward(),
              "backward of pair: 1 gradients came back for 2 inputs");
}

TEST_CASE("backward refuses what it cannot differentiate") {
  const Variable x = parameter(ones({2}));
  CHECK_ERROR(x.backward(), "needs a single number, but the shape is [2]");
  CHECK_ERROR(x.backward(ones({3})), "the gradient is [3], but the variable is [2]");
  CHECK_ERROR(x.set_grad(ones({2}, DType::float64)), "cannot mix float32 with float64");
  CHECK_ERROR(Variable(tensor(1)).backward(), "not computed from a parameter()");
  CHECK_ERROR(parameter(arange(2)), "parameter: needs float32 or float64, not int32");
  CHECK_ERROR(x + Variable(), "undefined Variable");
}

TEST_CASE("graph_of lists each step once, after its inputs") {
  const Variable w = parameter(tensor({1, 2}));
  const Variable loss = sum(w * w + 1);
  loss.backward();
  const std::vector<GraphNode> graph = graph_of(loss, {{"w", w}});
  std::string steps;
  for (const GraphNode& node : graph) steps += fmt::format("{}{} ", node.operation, node.inputs);
  CHECK(steps == "parameter[] multiply[0, 0] add[1] sum[2] ");
  CHECK(graph.front().name == "w");
  CHECK(graph.front().grad.to_vector() == Values{2, 4});
  CHECK(fmt::format("{:.1} {}", w, Variable()) == "[1.0, 2.0] undefined");
}
