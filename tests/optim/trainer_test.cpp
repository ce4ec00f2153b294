#include <cmath>
#include <filesystem>
#include <vector>

#include "nn/dropout.hpp"
#include "nn/linear.hpp"
#include "nn/loss.hpp"
#include "nn/sequential.hpp"
#include "optim/optim.hpp"
#include "tests/support.hpp"

using namespace heed;
using namespace heed::optim;
using doctest::Approx;
using testing::TempFolder;

namespace {

nn::Sequential perceptron(std::uint64_t seed, Index width) {
  Rng rng(seed);
  nn::Sequential model;
  model.append(nn::Linear(2, width, rng));
  model.append(nn::Tanh());
  model.append(nn::Dropout(0.1));
  model.append(nn::Linear(width, 1, rng));
  return model;
}

/// A small model with dropout, learning exclusive or.
struct Learner {
  explicit Learner(std::uint64_t seed, Index width = 16) : model(perceptron(seed, width)) {}

  Variable loss(nn::Context context) const {
    return nn::mse_loss(model(tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}}), context),
                        reshape(tensor({0, 1, 1, 0}), {4, 1}));
  }
  void train(int steps) {
    for (int i = 0; i < steps; ++i) trainer.step([&](nn::Context c) { return loss(c); }, 4);
  }

  nn::Sequential model;
  Adam adam{model.parameters()};
  Trainer trainer{adam, {.schedule = linear_schedule(0.05, 5, 300), .clip_norm = 1}};
};

bool same_weights(const NamedTensors& a, const NamedTensors& b) {
  for (const auto& [name, weight] : a) {
    if (!equal(weight, b.at(name))) return false;
  }
  return a.size() == b.size();
}

/// Holds one matrix under two names.
struct Tied : nn::Module {
  Tied() : Module("Tied") { register_parameter("out", register_parameter("in", zeros({1}))); }
};

}  // namespace

TEST_CASE("the trainer teaches a perceptron exclusive or") {
  Learner learner(1);
  learner.train(300);
  CHECK(learner.trainer.steps() == 300);
  CHECK(learner.loss({}).item() < 0.02);  // no straight line does better than 0.25
}

TEST_CASE("a step reports its loss, its scheduled rate and the gradient before clipping") {
  const Variable w = parameter(tensor(1));
  SGD sgd({w});
  Trainer trainer(sgd, {.schedule = inverse_sqrt_schedule(1, 4), .clip_norm = 2});
  const StepResult result = trainer.step([&](nn::Context) { return 10 * w; });
  CHECK(result.step == 1);
  CHECK(result.loss == 10);
  CHECK(result.lr == 0.25);
  CHECK(result.grad_norm == Approx(10));
  CHECK(w.item() == Approx(1 - 0.25 * 2));
}

TEST_CASE("batches of one token at loss 4 and three at loss 0 have the mean 1, not 2") {
  const Variable w = parameter(tensor(0));
  SGD sgd({w});
  Trainer trainer(sgd);
  trainer.step([&](nn::Context) { return 0 * w + 4; }, 1);
  trainer.step([&](nn::Context) { return 0 * w; }, 3);
  CHECK(trainer.take_mean_loss() == 1);
  trainer.step([&](nn::Context) { return 0 * w + 7; }, 2);
  CHECK(trainer.take_mean_loss() == 7);
}

TEST_CASE("dropout's draws depend on the seed and the step, and on nothing drawn before") {
  const auto first_draws = [](std::uint64_t seed, int extra_draws) {
    const Variable w = parameter(tensor(0));
    SGD sgd({w});
    Trainer trainer(sgd, {.seed = seed});
    std::vector<std::uint64_t> draws;
    for (int step = 0; step < 2; ++step) {
      trainer.step([&](nn::Context context) {
        draws.push_back(context.dropout->bits());
        for (int i = 0; i < extra_draws; ++i) context.dropout->bits();
        return 2 * w;
      });
    }
    return draws;
  };
  CHECK(first_draws(1, 0) == first_draws(1, 5));
  CHECK(first_draws(1, 0)[0] != first_draws(1, 0)[1]);
  CHECK(first_draws(1, 0)[0] != first_draws(2, 0)[0]);
}

TEST_CASE("a loss or gradient that is not finite changes nothing, and its operation is named") {
  const Variable w = parameter(tensor({0, 1}));
  Adam adam({w});
  Trainer trainer(adam, {.clip_norm = 1});
  const auto infinite_loss = [&](nn::Context) { return sum(exp(1000 * w)); };
  const auto infinite_gradient = [&](nn::Context) { return sum(sqrt(w)); };
  CHECK_ERROR(trainer.step(infinite_loss), "the loss is not finite at step 1");
  CHECK_ERROR(trainer.step(infinite_loss), "exp");
  CHECK_ERROR(trainer.step(infinite_gradient), "the gradient is not finite at step 1");
  CHECK_ERROR(trainer.step(infinite_gradient), "sqrt");
  CHECK(equal(w.value(), tensor({0, 1})));
  CHECK(same_weights(adam.state_dict(), Adam({w}).state_dict()));
  CHECK(trainer.steps() == 0);
}

TEST_CASE("10 steps equal 3 steps, a stop and 7 more, with dropout") {
  const TempFolder folder;
  Learner unbroken(1);
  unbroken.train(10);

  Learner stopped(1);
  stopped.train(3);
  save_checkpoint(folder / "step-3", stopped.model, stopped.trainer);
  Learner resumed(2);
  load_checkpoint(folder / "step-3", resumed.model, resumed.trainer);
  resumed.train(7);

  CHECK(same_weights(unbroken.model.state_dict(), resumed.model.state_dict()));
  CHECK(unbroken.trainer.take_mean_loss() == resumed.trainer.take_mean_loss());
}

TEST_CASE("a save that fails halfway leaves no trace, and the previous checkpoint still loads") {
  const TempFolder folder;
  Learner learner(1);
  learner.train(1);
  save_checkpoint(folder / "first/", learner.model, learner.trainer, {{"note.txt", "kept"}});
  learner.train(1);
  CHECK_ERROR(save_checkpoint(folder / "second", learner.model, learner.trainer,
                              {{"no-such-folder/note.txt", ""}}),
              "cannot write");
  CHECK_ERROR(save_checkpoint(folder / "first", learner.model, learner.trainer), "exists already");

  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  CHECK(testing::bytes_of(folder / "first/note.txt") == "kept");
  load_checkpoint(folder / "first", learner.model, learner.trainer);
  CHECK(learner.trainer.steps() == 1);
}

TEST_CASE("a checkpoint of another model is refused by name, and changes nothing") {
  const TempFolder folder;
  Learner narrow(1, 4);
  narrow.train(2);
  save_checkpoint(folder / "narrow", narrow.model, narrow.trainer);
  Learner wide(1);
  CHECK_ERROR(load_checkpoint(folder / "narrow", wide.model, wide.trainer),
              "0.bias has the shape [4], but must have [16]");
  CHECK(wide.trainer.steps() == 0);
}

TEST_CASE("the average of checkpoints is their exact mean") {
  const Tensor weight = zeros({3});
  WeightAverage average;
  // In float32, 2²⁴ + 1 is 2²⁴, so a sum in float32 would lose the ones in the last column.
  for (const Tensor& values :
       {tensor({1, 0.1, 16777216}), tensor({2, 0.1, 1}), tensor({6, 0.1, 1})}) {
    weight.copy_(values);
    average.add({{"w", weight}});
  }
  CHECK(average.count() == 3);
  CHECK(equal(average.mean().at("w"), tensor({3, 0.1, 5592406})));
}

TEST_CASE("a tied matrix is counted once in the average") {
  const Tied model;
  WeightAverage average;
  for (const double value : {1, 4}) {
    model.parameters().front().value().fill_(value);
    average.add(model.state_dict());
  }
  CHECK(average.mean().size() == 1);
  model.load_state_dict(average.mean());
  CHECK(model.parameters().front().item() == 2.5);
}

TEST_CASE("averaging refuses weights that do not match, and keeps what it had") {
  WeightAverage average;
  CHECK_ERROR(average.mean(), "no weights");
  average.add({{"a", ones({2})}, {"b", ones({2})}});
  CHECK_ERROR(average.add({{"a", ones({2})}}), "b is missing");
  CHECK_ERROR(average.add({{"a", ones({2})}, {"b", ones({1})}}), "b has the shape [1]");
  CHECK(equal(average.mean().at("a"), ones({2})));
}
