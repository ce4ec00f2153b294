// The long decimals are from PyTorch 2.13 in float64, given the same waves as inputs and weights.
#include <cmath>

#include "autograd/gradcheck.hpp"
#include "nn/gru_encoder_decoder.hpp"
#include "nn/loss.hpp"
#include "tests/support.hpp"

using namespace heed;

namespace {

/// 0.8 sin(0.7 i + phase) for element number i: irregular, and easy to make anywhere.
Tensor wave(const Shape& shape, double phase) {
  return 0.8 * sin(0.7 * reshape(arange(zeros(shape).numel(), DType::float64), shape) + phase);
}

/// Parameter number k becomes the wave of phase k.
void fill_with_waves(const nn::Module& module) {
  module.to(DType::float64);
  double phase = 0;
  for (const Variable& each : module.parameters()) each.value().copy_(wave(each.shape(), phase++));
}

void check_values(const Tensor& got, const std::vector<double>& expected) {
  CHECK_MESSAGE(allclose(got, from_values(expected, got.shape(), DType::float64), 0, 1e-9),
                to_string(got, 10));
}

void check_gradients(const GradcheckResult& result) {
  CHECK_MESSAGE(result.passed, to_string(result));
}

nn::GRUEncoderDecoder small_model(bool attention, nn::Score score = nn::Score::dot) {
  Rng rng(1);
  nn::GRUEncoderDecoder model({.vocab_size = 4,
                               .embedding_size = 2,
                               .hidden_size = 3,
                               .attention = attention,
                               .score = score},
                              rng);
  fill_with_waves(model);
  return model;
}

}  // namespace

TEST_CASE("a GRU cell of zeros has its gates half open, and so halves its state") {
  Rng rng(1);
  const nn::GRUCell cell(1, 2, rng);
  for (const Variable& each : cell.parameters()) each.value().fill_(0);
  CHECK(allclose(cell(tensor({5}), tensor({2, -4})).value(), tensor({1, -2})));
}

TEST_CASE("a GRU cell has PyTorch's values and gradients, plain or fused") {
  Rng rng(1);
  const nn::GRUCell cell(3, 2, rng);
  fill_with_waves(cell);
  nn::Trace trace;
  for (const nn::Context context : {nn::Context{}, nn::Context{.trace = &trace}}) {
    cell.zero_grad();
    const Variable h = parameter(wave({2, 2}, 11));
    const Variable next = cell(wave({2, 3}, 10), h, context);
    check_values(next.value(), {-0.8151265854, 0.2658522794, -0.720164176, -0.2816481871});
    sum(next).backward();
    check_values(h.grad(), {0.9580485486, 0.3028271173, 0.1814560744, 0.3638978752});
    check_values(cell.parameters()[3].grad(), {-0.0142613304, -0.0819620485, 0.1242709603,
                                               0.0675937773, 0.1920122054, 0.3760193397});
  }
}

TEST_CASE("a GRU cell's parameters have PyTorch's names, and start within ±1/√hidden_size") {
  Rng rng(1);
  std::vector<std::string> names;
  for (const auto& [name, each] : nn::GRUCell(8, 100, rng).named_parameters()) {
    names.push_back(name);
    CHECK(amax(abs(each.value())).item() == doctest::Approx(0.1).scale(0).epsilon(0.05));
  }
  CHECK(names == std::vector<std::string>{"weight_ih", "weight_hh", "bias_ih", "bias_hh"});
}

TEST_CASE("a GRU on a padded batch equals PyTorch's on a packed one") {
  Rng rng(1);
  const nn::GRU gru(3, 2, rng);
  fill_with_waves(gru);
  const nn::Mask real = tensor({{1, 1, 1}, {1, 1, 0}}, DType::boolean);
  const auto [states, last] = gru(wave({2, 3, 3}, 10), real, wave({2, 2}, 11));
  CHECK(states.shape() == Shape{2, 3, 2});
  check_values(states.value(),
               {-0.8151265854, 0.2658522794, -0.8781535693, -0.2894929088, -0.6050268698,
                -0.6769943806, -0.4641827796, 0.6547327404, -0.7683401826, -0.1908078027, 0, 0});
  check_values(last.value(), {-0.6050268698, -0.6769943806, -0.7683401826, -0.1908078027});
}

TEST_CASE("padding, wherever it stands, changes no GRU state and gets no gradient") {
  Rng rng(1);
  const nn::GRU gru(3, 2, rng);
  fill_with_waves(gru);
  const Variable x = parameter(wave({1, 5, 3}, 10));
  const Variable last = gru(x, tensor({{0, 1, 0, 1, 0}}, DType::boolean)).last;
  CHECK(allclose(last.value(), gru(slice(x, 1, 1, 5, 2)).last.value(), 0, 1e-12));
  sum(last).backward();
  CHECK(norm(slice(x.grad(), 1, 0, 5, 2)).item() == 0);
  CHECK(norm(select(x.grad(), 1, 1)).item() > 0);
}

TEST_CASE("a GRU's gradients match central differences") {
  Rng rng(1);
  const nn::GRU gru(3, 2, rng);
  fill_with_waves(gru);
  const Variable x = parameter(wave({2, 3, 3}, 10));
  const Variable initial = parameter(wave({2, 2}, 11));
  NamedVariables inputs = gru.named_parameters();
  inputs.insert(inputs.end(), {{"x", x}, {"initial", initial}});
  const nn::Mask real = tensor({{1, 1, 1}, {1, 1, 0}}, DType::boolean);
  check_gradients(gradcheck([&] { return gru(x, real, initial).states; }, inputs));
  check_gradients(gradcheck([&] { return gru(x, real, initial).last; }, inputs));
}

TEST_CASE("the GRU encoder-decoder equals the same model built from PyTorch's modules") {
  const Tensor source = from_ints({3, 1, 2}, {1, 3});
  const Tensor target = from_ints({1, 3}, {1, 2});
  check_values(small_model(false)(source, target).value(),
               {-1.5308189386, 0.0039005772, -0.3940864411, -1.4636534902, -1.1204622298,
                -1.1603310514, 0.337111159, -1.0163769336});
  check_values(small_model(true)(source, target).value(),
               {-1.3749131677, -0.0060399524, -0.5402453076, -1.3104010287, -0.9637421392,
                -1.1245868434, 0.1453430989, -0.8640884082});
}

TEST_CASE(
    "each kind of GRU encoder-decoder ignores padding and the future, and has true gradients") {
  const Tensor source = from_ints({3, 1, 2, 3, 2, 0}, {2, 3});
  const Tensor target = from_ints({1, 3, 1, 2}, {2, 2});
  for (const nn::GRUEncoderDecoder& model :
       {small_model(false), small_model(true), small_model(true, nn::Score::bilinear),
        small_model(true, nn::Score::additive)}) {
    const Tensor in_batch = select(select(model(source, target).value(), 0, 1), 0, 0);
    const Tensor alone = model(from_ints({3, 2}, {1, 2}), from_ints({1}, {1, 1})).value();
    CHECK(allclose(in_batch, reshape(alone, {-1}), 0, 1e-12));
    check_gradients(gradcheck([&] { return nn::cross_entropy(model(source, target), target); },
                              model.named_parameters()));
  }
}

TEST_CASE("the GRU encoder-decoder traces a row of weights for each step, with none on padding") {
  nn::Trace trace;
  small_model(true)(from_ints({3, 2, 0}, {1, 3}), from_ints({1, 3}, {1, 2}), {.trace = &trace});
  const Tensor weights = trace["weights"].value();
  CHECK(weights.shape() == Shape{1, 2, 3});
  check_values(sum(weights, -1), {1, 1});
  check_values(select(weights, -1, 2), {0, 0});
}

TEST_CASE("recurrent layers refuse what does not fit, and say why") {
  Rng rng(1);
  const nn::GRUCell cell(3, 2, rng);
  const nn::GRU gru(3, 2, rng);
  const Tensor x = zeros({4, 5, 3});
  CHECK_ERROR(nn::GRUCell(3, 0, rng), "hidden_size must be at least 1, not 0");
  CHECK_ERROR(cell(zeros({4, 3}), zeros({1, 2})), "the input [4, 3] and the state [1, 2]");
  CHECK_ERROR(gru(zeros({4, 5, 7})), "needs [..., 3]");
  CHECK_ERROR(gru(zeros({5, 3})), "must be [batch, length, input_size]");
  CHECK_ERROR(gru(zeros({4, 0, 3})), "a length of 1 or more");
  CHECK_ERROR(gru(x, ones({4, 5})), "the mask");
  CHECK_ERROR(gru(x, ones({4, 1, 5}, DType::boolean)), "needs [4, 5]");
  CHECK_ERROR(gru(x, {}, zeros({2})), "the initial state is [2], but must be [4, 2]");
  const Tensor ids = from_ints({1, 2}, {1, 2});
  CHECK_ERROR(small_model(true)(zeros({1, 2}), ids), "int32");
  CHECK_ERROR(small_model(true)(ids, from_ints({1, 2}, {2, 1})), "the target [2, 1]");
}
