// The simple layers, the losses, and the tree of modules.
#include "nn/sequential.hpp"
#include "nn/transformer.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::nn;
using namespace heed::testing;

namespace {

bool near(const Variable& actual, const Tensor& expected, double tolerance = 1e-6) {
  return difference(actual.value(), expected) < tolerance;
}

/// A module to which a test can add any part.
struct Holder : Module {
  Holder() : Module("Holder") {}
  using Module::register_module;
  using Module::register_parameter;
};

std::string names_in(const Module& module) {
  std::string names;
  for (const auto& [name, weight] : module.named_parameters()) names += name + " ";
  return names;
}

/// The length of the first layer's gradient, under 40 layers that each shrink their input.
double first_gradient(bool skip) {
  Rng rng(1);
  const Residual residual(8, {.norm = Norm::none, .skip = skip});
  std::vector<Linear> layers;
  Variable x = randn({4, 8}, rng);
  for (int depth = 0; depth < 40; ++depth) {
    layers.emplace_back(8, 8, rng, LinearOptions{.gain = 0.3});
    x = residual(x, {}, [&](const Variable& h) { return tanh(layers.back()(h)); });
  }
  sum(x).backward();
  return norm(layers.front().weight().grad()).item();
}

}  // namespace

TEST_CASE("Linear is x Wᵀ + b, and starts Xavier-uniform with a zero bias") {
  Rng rng(1);
  const Linear layer(200, 100, rng);
  const Tensor weight = layer.weight().value();
  CHECK(weight.shape() == Shape{100, 200});
  CHECK(amax(abs(weight)).item() == doctest::Approx(std::sqrt(6.0 / 300)).epsilon(1e-3));
  CHECK(std::abs(mean(weight).item()) < 5 * std::sqrt(2.0 / 300 / 20000));
  CHECK(equal(layer.bias().value(), zeros({100})));

  const Linear small(2, 2, rng);
  small.load_state_dict({{"weight", tensor({{1, 2}, {3, 4}})}, {"bias", tensor({10, 20})}});
  CHECK(small(tensor({1, -1})).value().to_vector() == Values{9, 19});
}

TEST_CASE("embedding rows [0, 0, 1], summed, have the gradients 2 and 1") {
  Rng rng(2);
  const Embedding embedding(3, 2, rng);
  sum(embedding(from_ints({0, 0, 1}))).backward();
  CHECK(embedding.weight().grad().to_vector() == Values{2, 2, 1, 1, 0, 0});
}

TEST_CASE("layer norm of [1, 0, 0, 0] starts with 1.7320, not 1.5") {
  Trace trace;
  for (const Context context : {Context{}, Context{.trace = &trace}}) {
    const LayerNorm norm(4);
    const Tensor expected = tensor({3, -1, -1, -1}) / 4 / std::sqrt(3.0 / 16 + 1e-5);
    CHECK(near(norm(tensor({1, 0, 0, 0}), context), expected));
    CHECK(std::abs(norm(tensor({1, 0, 0, 0}), context).value().at({0}) - 1.7320) < 5e-5);
    CHECK(near(norm(tensor({1, 0, 0, 0}) + 10000, context), expected));
    CHECK(near(norm(full({4}, 7), context), zeros({4})));
  }
}

TEST_CASE("position 1 at d_model 5 has sines in even columns and cosines in odd ones") {
  const Tensor expected = tensor({0.841471, 0.540302, 0.025116, 0.999685, 0.000631});
  CHECK(near(select(sinusoidal_positions(2, 5), 0, 1), expected));
  Rng rng(3);
  const PositionalEncoding positions(5, rng);
  CHECK(near(positions(ones({1, 5}), 1), unsqueeze(expected, 0) + 1));
  CHECK(near(select(positions(zeros({1, 5}), 1000000), 1, 0), tensor({std::sin(1e6)})));
}

TEST_CASE("positions refuse an input of another width, which could be broadcast in silence") {
  Rng rng(3);
  for (const Positions kind : {Positions::sinusoidal, Positions::learned, Positions::none}) {
    CHECK_ERROR(PositionalEncoding(4, rng, {.kind = kind})(zeros({3, 1})),
                "got [3, 1] from position 0, but needs [..., length, 4]");
    CHECK_ERROR(PositionalEncoding(0, rng, {.kind = kind}), "d_model must be at least 1, not 0");
  }
}

TEST_CASE("Dropout keeps the mean, drops anew at each call, and does nothing in evaluation") {
  Rng rng(4);
  const Dropout dropout(0.25);
  const Variable x = ones({100000});
  CHECK(dropout(x).is(x));
  const Tensor first = dropout(x, {.dropout = &rng}).value();
  const Tensor second = dropout(x, {.dropout = &rng}).value();
  CHECK(all((first == 0) | (abs(first - 4.0 / 3) < 1e-6)));
  CHECK(std::abs(mean(first).item() - 1) < 5 * std::sqrt(1.0 / 3 / 100000));
  // Two independent masks drop 1/16 of the elements in common.
  CHECK(std::abs(sum((first == 0) & (second == 0)).item() - 6250) < 5 * std::sqrt(6250));
}

TEST_CASE("the bare residual with F = 0 is the identity, and has no parameter") {
  const Residual bare(3, {.norm = Norm::none});
  const Variable x = parameter(tensor({1, -2, 4}));
  const Variable y = bare(x, {}, [](const Variable& h) { return h * 0; });
  y.backward(tensor({5, 6, 7}));
  CHECK(equal(y.value(), x.value()));
  CHECK(x.grad().to_vector() == Values{5, 6, 7});
  CHECK(bare.parameter_count() == 0);
}

TEST_CASE("post-norm is LayerNorm(x + F(x)), and pre-norm is x + F(LayerNorm(x))") {
  const Tensor x = tensor({1, -2, 4});
  const LayerNorm norm(3);
  const auto f = [](const Variable& h) { return sin(h); };
  CHECK(near(Residual(3)(x, {}, f), norm(x + f(x)).value()));
  CHECK(near(Residual(3, {.norm = Norm::pre})(x, {}, f), (x + f(norm(x))).value()));
  CHECK(near(Residual(3, {.skip = false})(x, {}, f), norm(f(x)).value()));
}

TEST_CASE("in a deep stack the first layer keeps its gradient only with residual connections") {
  CHECK(first_gradient(true) > 0.1);
  CHECK(first_gradient(false) < 1e-15);  // about 0.3⁴⁰
}

TEST_CASE("the smoothed loss of [0.1, 0.2, 0.6, 0.1] is 0.62788, whatever padding is added") {
  const Tensor row = log(tensor({{0.1, 0.2, 0.6, 0.1}}));
  const CrossEntropyOptions options = {.ignore_index = 0, .label_smoothing = 0.1};
  CHECK(near(cross_entropy(row, from_ints({2}), options), tensor(0.62788), 5e-6));

  const Variable padded = parameter(cat({row * 3, row, -row}));
  const Variable loss = cross_entropy(padded, from_ints({0, 2, 0}), options);
  CHECK(near(loss, tensor(0.62788), 5e-6));
  loss.backward();
  CHECK(near(padded.grad(), tensor({{0, 0, 0, 0}, {0.075, 0.175, -0.325, 0.075}, {0, 0, 0, 0}})));
}

TEST_CASE("the loss is per counted target, and 0 when none counts") {
  const Tensor logits = log(tensor({{0.5, 0.5}, {0.75, 0.25}, {0.1, 0.9}}));
  const Tensor targets = from_ints({0, 1, -100});
  const double bit = std::log(2);
  CHECK(near(cross_entropy(logits, targets), tensor(1.5 * bit)));
  CHECK(near(cross_entropy(logits, targets, {.reduction = Reduction::sum}), tensor(3 * bit)));
  CHECK(near(cross_entropy(logits, targets, {.reduction = Reduction::none}),
             tensor({bit, 2 * bit, 0})));
  CHECK(cross_entropy(logits, full({3}, -100, DType::int32)).item() == 0);
  CHECK(cross_entropy(tensor({1000, 0}), tensor(1, DType::int32)).item() == 1000);
  CHECK(mse_loss(tensor({1, 2}), tensor({2, 5})).item() == 5);
}

TEST_CASE("Sequential applies modules and functions in order, and prints as a tree") {
  Rng rng(5);
  const Linear first(2, 3, rng);
  const FeedForward last(3, 4, rng);
  const Sequential model(first, ReLU(), [](const Variable& x) { return x + 1; }, last);
  const Tensor x = randn({5, 2}, rng);
  CHECK(equal(model(x).value(), last(relu(first(x)) + 1).value()));
  CHECK(names_in(model) == "0.weight 0.bias 3.up.weight 3.up.bias 3.down.weight 3.down.bias ");
  CHECK(to_string(model) ==
        "module                     parameters\n"
        "Sequential                         40\n"
        "  0: Linear(2 → 3)                  9\n"
        "  1: ReLU                           0\n"
        "  3: FeedForward                   31\n"
        "    up: Linear(3 → 4)              16\n"
        "    down: Linear(4 → 3)            15");
}

TEST_CASE("a layer appended to a copy of a Sequential runs in both, as both hold its parameters") {
  Rng rng(5);
  const Sequential model(Linear(2, 3, rng));
  Sequential(model).append(Linear(3, 1, rng));
  CHECK(model.parameter_count() == 13);
  CHECK(model(ones({2})).shape() == Shape{1});
}

TEST_CASE("a value computed from a parameter cannot be registered, as it would not stay tied") {
  Holder model;
  const Variable weight = model.register_parameter("weight", ones({2, 3}));
  CHECK_ERROR(model.register_parameter("output", transpose(weight)),
              "\"output\" was computed from another parameter, by transpose");
  CHECK(names_in(model) == "weight ");
}

TEST_CASE("a tied parameter counts once, gets both gradients, and stays tied in float64") {
  Rng rng(6);
  Holder model;
  const Embedding embedding = model.register_module("embedding", Embedding(2, 1, rng));
  const Variable output = model.register_parameter("output", embedding.weight());
  CHECK(model.parameters().size() == 1);
  CHECK(model.parameter_count() == 2);
  CHECK(model.state_dict().size() == 1);

  (sum(embedding(from_ints({1}))) + 10 * sum(output)).backward();
  model.to(DType::float64);
  CHECK(output.is(embedding.weight()));
  CHECK(output.dtype() == DType::float64);
  CHECK(equal(output.grad(), tensor({{10}, {11}}, DType::float64)));
  model.zero_grad();
  CHECK_FALSE(output.grad().defined());
}

TEST_CASE(
    "load_state_dict refuses a missing, unexpected or misshapen tensor, and changes nothing") {
  const LayerNorm norm(2);
  const Tensor fives = full({2}, 5);
  CHECK_ERROR(norm.load_state_dict({{"bias", fives}}), "the tensor weight is missing");
  CHECK_ERROR(norm.load_state_dict({{"bias", fives}, {"weight", fives}, {"x", fives}}),
              "the model has no tensor x");
  CHECK_ERROR(norm.load_state_dict({{"bias", fives}, {"weight", ones({1})}}),
              "the tensor weight is [1], but the model needs [2]");
  CHECK_ERROR(norm.load_state_dict({{"bias", fives}, {"weight", arange(2)}}), "not int32");
  CHECK(norm.bias().value().to_vector() == Values{0, 0});
}

TEST_CASE("a module refuses a repeated name, itself as a part, and a dtype without gradients") {
  Holder model;
  model.register_parameter("w", ones({1}));
  CHECK_ERROR(model.register_module("w", ReLU()), "cannot register \"w\"");
  CHECK_ERROR(model.register_module("self", model), "cannot hold itself");
  CHECK_ERROR(model.to(DType::int32), "must be float32 or float64, not int32");
}

TEST_CASE("layers and losses refuse wrong sizes, ids and options with their values") {
  Rng rng(7);
  const Tensor x = zeros({2, 3});
  CHECK_ERROR(Linear(0, 2, rng), "the input size must be at least 1, not 0");
  CHECK_ERROR(Linear(4, 2, rng)(x), "the input is [2, 3], but the weight [2, 4] needs");
  CHECK_ERROR(Linear(3, 2, rng)(x.to(DType::float64)), "cannot mix float64 with float32");
  CHECK_ERROR(LayerNorm(2)(x), "the input is [2, 3], but its last axis must match the weight [2]");
  CHECK_ERROR(Dropout(1), "at least 0 and below 1, not 1");
  CHECK_ERROR(Embedding(5, 2, rng)(from_ints({5})), "id 5 is out of range");
  CHECK_ERROR(Embedding(5, 2, rng)(x), "must be int32, not float32");
  CHECK_ERROR(Residual(3)(x, {}, [](const Variable& h) { return sum(h, 0); }),
              "turned [2, 3] into [3]");
  CHECK_ERROR(cross_entropy(x, from_ints({0, 3})), "target 3 is out of range");
  CHECK_ERROR(cross_entropy(x, from_ints({0, 1, 2})), "the targets [3] must have the shape");
  CHECK_ERROR(cross_entropy(x, from_ints({0, 1}), {.label_smoothing = 2}), "from 0 to 1, not 2");
  CHECK_ERROR(mse_loss(zeros({2, 1}), zeros({2})),
              "the prediction is [2, 1] but the target is [2]");
}
