// A step as a sum of parts.
#include <cstdint>
#include <set>
#include <vector>

#include "nn/dropout.hpp"
#include "nn/linear.hpp"
#include "nn/loss.hpp"
#include "optim/optim.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::optim;
using namespace heed::testing;

namespace {

/// A linear layer with dropout on its input, and seven examples.
struct Regression {
  /// The examples from `first` up to `stop`.
  Trainer::Part part(Index first, Index stop, double dropout = 0) const {
    const auto loss = [this, first, stop, dropout](nn::Context context) {
      const Variable input = nn::Dropout(dropout)(slice(x, 0, first, stop), context);
      return nn::mse_loss(layer(input), slice(y, 0, first, stop));
    };
    return {loss, stop - first};
  }

  Rng rng{1};
  nn::Linear layer{3, 1, rng};
  Tensor x = randn({7, 3}, rng);
  Tensor y = randn({7, 1}, rng);
  SGD sgd{layer.parameters(), {.lr = 0.1}};
  Trainer trainer{sgd};
};

}  // namespace

TEST_CASE("parts of 1, 4 and 2 examples make the same step as one batch of all 7") {
  Regression whole;
  Regression split;
  const StepResult expected = whole.trainer.step(whole.part(0, 7).loss, 7);
  const StepResult result =
      split.trainer.step_in_parts({split.part(0, 1), split.part(1, 5), split.part(5, 7)});
  CHECK(result.loss == doctest::Approx(expected.loss));
  CHECK(result.grad_norm == doctest::Approx(expected.grad_norm));
  CHECK(difference(split.layer.weight().value(), whole.layer.weight().value()) < 1e-6);
  CHECK(split.trainer.steps() == 1);
  CHECK(split.trainer.state_dict().at("loss_tokens").item() == 7);
}

TEST_CASE("a step of one part has the bits of a plain backward pass with the step's generator") {
  Regression trained;
  trained.trainer.step_in_parts({trained.part(0, 7, 0.5)});
  const Regression by_hand;
  Rng dropout = Rng(1).fork(1);
  by_hand.part(0, 7, 0.5).loss({.dropout = &dropout}).backward();
  CHECK(same_bits(trained.layer.weight().grad(), by_hand.layer.weight().grad()));
}

TEST_CASE("parts computed apart and added in order give the step's gradient to the bit") {
  const std::vector<Index> cuts = {0, 1, 5, 7};
  Regression together;
  std::vector<Trainer::Part> parts;
  Tensor total = zeros({1, 3});
  for (std::size_t k = 0; k < 3; ++k) {
    parts.push_back(together.part(cuts[k], cuts[k + 1], 0.5));
    const Regression apart;  // as another process would have it
    const Trainer::Part part = apart.part(cuts[k], cuts[k + 1], 0.5);
    Rng dropout = Rng(1).fork(1).fork(k);
    (part.loss({.dropout = &dropout}) * part.tokens).backward();
    total = total + apart.layer.weight().grad();
  }
  together.trainer.step_in_parts(parts);
  CHECK(same_bits(together.layer.weight().grad(), total * (1.0 / 7)));
}

TEST_CASE("each part of each step has dropout of its own") {
  const Variable w = parameter(tensor(0));
  SGD sgd({w});
  Trainer trainer(sgd);
  std::set<std::uint64_t> draws;
  const Trainer::Part part = {[&](nn::Context context) {
    draws.insert(context.dropout->bits());
    return 2 * w;
  }};
  for (int step = 0; step < 3; ++step) trainer.step_in_parts({part, part, part});
  CHECK(draws.size() == 9);
}

TEST_CASE("a step with no parts, or with one that is not finite, changes nothing") {
  const Variable w = parameter(tensor(1));
  SGD sgd({w});
  Trainer trainer(sgd);
  const Trainer::Part good = {[&](nn::Context) { return 2 * w; }};
  const Trainer::Part bad = {[&](nn::Context) { return log(w - 1); }};
  CHECK_ERROR(trainer.step_in_parts({}), "at least one part");
  CHECK_ERROR(trainer.step_in_parts({good, {good.loss, -1}}), "tokens");
  CHECK_ERROR(trainer.step_in_parts({good, bad}), "log: its result is not finite");
  CHECK(w.item() == 1);
  CHECK(trainer.steps() == 0);
}
