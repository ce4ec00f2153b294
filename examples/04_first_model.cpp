// Lesson 4: learning is many small steps against the gradient.
// Its page is notebooks-md/04-first-model.md.
#include <algorithm>
#include <cmath>

#include "examples/support/lesson.hpp"
#include "nn/linear.hpp"
#include "nn/loss.hpp"
#include "optim/adam.hpp"
#include "optim/sgd.hpp"
#include "viz/charts.hpp"

using namespace heed;

namespace {

// [descent]
/// Takes six steps, and returns the error that is left.
double descend(double lr) {
  const Variable w = parameter(tensor(2));
  const Variable b = parameter(tensor(1));
  fmt::print("lr {}, errors:", lr);
  for (int step = 0; step < 6; ++step) {
    const Variable error = w * 3 + b - 5;
    fmt::print(" {:7.3f}", error.item());
    (error * error).backward();
    for (const Variable& weight : {w, b}) {
      weight.value().add_(weight.grad(), -lr);  // weight += −lr · gradient
      weight.zero_grad();
    }
  }
  fmt::print("\n");
  return (w * 3 + b - 5).item();
}
// [end]

// [model]
struct Network : nn::Module {
  Network(Rng& rng, bool bend)
      : Module("Network"),
        first(register_module("first", nn::Linear(1, 32, rng))),
        second(register_module("second", nn::Linear(32, 1, rng))),
        bend(bend) {}

  Variable operator()(const Variable& x) const {  // [batch, 1]
    const Variable hidden = first(x);             // [batch, 32]
    return second(bend ? relu(hidden) : hidden);  // [batch, 1]
  }

  nn::Linear first;
  nn::Linear second;
  bool bend;
};
// [end]

// [train]
void train(const Network& model, optim::Optimizer& optimizer, Rng& rng) {
  for (int step = 0; step < 2000; ++step) {
    const Tensor x = 8 * rand({32, 1}, rng) - 4;  // a batch of 32 numbers between −4 and 4
    const Variable loss = nn::mse_loss(model(x), sin(x));
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }
}
// [end]

/// 81 evenly spaced inputs from −4 to 4, as [81, 1].
Tensor grid() { return reshape(arange(81, DType::float32), {-1, 1}) / 10 - 4; }

double test_loss(const Network& model) { return nn::mse_loss(model(grid()), sin(grid())).item(); }

viz::Series curve(const std::string& name, const Variable& y) {
  return {.name = name, .x = grid().to_vector(), .y = y.value().to_vector()};
}

/// Forty steps down the valley (a² + 100 b²) / 2, from a = −4 and b = 1.
template <class Optimizer>
viz::Series walk_valley(const std::string& name, double lr) {
  const Variable point = parameter(tensor({-4, 1}));
  Optimizer optimizer({point}, {.lr = lr});
  viz::Series path = {.name = name, .x = {-4}, .y = {1}, .markers = true};
  for (int step = 0; step < 40; ++step) {
    optimizer.zero_grad();
    (sum(point * point * tensor({1, 100})) / 2).backward();
    optimizer.step();
    path.x.push_back(point.value().at({0}));
    path.y.push_back(point.value().at({1}));
  }
  fmt::print("{:<4} lr {:<5}  first step ({:+.3f}, {:+.3f})  ends at ({:+.2f}, {:+.2f})\n", name,
             lr, path.x[1] + 4, path.y[1] - 1, path.x.back(), path.y.back());
  return path;
}

/// The test loss of the middle one of five runs. One that blew up counts as infinite.
template <class Optimizer>
double median_loss(double lr) {
  std::vector<double> losses;
  for (int seed = 0; seed < 5; ++seed) {
    Rng rng(seed);
    const Network model(rng, /*bend=*/true);
    Optimizer optimizer(model.parameters(), {.lr = lr});
    train(model, optimizer, rng);
    const double loss = test_loss(model);
    losses.push_back(std::isnan(loss) ? INFINITY : loss);
  }
  std::ranges::sort(losses);
  return losses[2];
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);

  lesson.stage("Three learning rates", "Each row is the error, step by step. One row grows.");
  bool as_foreseen = true;
  for (const double lr : {0.01, 0.04, 0.11}) {
    as_foreseen &= std::abs(descend(lr) - 2 * std::pow(1 - 20 * lr, 6)) < 1e-4;
  }
  lesson.claim(as_foreseen, "each step multiplies the error by 1 − 20 lr");

  lesson.stage("Fitting a curve", "The same 97 parameters, without and with relu. See the figure.");
  // [fit]
  Rng rng(4);
  const Network straight(rng, /*bend=*/false);
  const Network bent(rng, /*bend=*/true);
  for (const Network& model : {straight, bent}) {
    optim::SGD sgd(model.parameters(), {.lr = 0.03});
    train(model, sgd, rng);
    fmt::print("{} relu: loss {:.4f}\n", model.bend ? "with" : "without", test_loss(model));
  }
  // [end]
  const Tensor line = straight(tensor({{-4}, {0}, {4}})).value();
  lesson.claim(std::abs(line.at({0, 0}) + line.at({2, 0}) - 2 * line.at({1, 0})) < 1e-4,
               "without relu, two layers are one straight line");
  lesson.claim(test_loss(bent) < test_loss(straight) / 20,
               "relu cuts the loss to under a twentieth");
  viz::Series truth = curve("sin x", sin(grid()));
  truth.dashed = true;
  lesson.figure("04-fit", viz::line_chart({truth, curve("without relu", straight(grid())),
                                           curve("with relu", bent(grid()))},
                                          {.title = "Two layers after 2,000 steps",
                                           .x = {.label = "input x"},
                                           .y = {.label = "output"}}));

  lesson.stage("A narrow valley", "Compare the two first steps. Then follow the figure's paths.");
  const viz::Series zigzag = walk_valley<optim::SGD>("SGD", 0.018);
  const viz::Series direct = walk_valley<optim::Adam>("Adam", 0.15);
  lesson.claim(std::abs(direct.x[1] + 3.85) < 1e-5 && std::abs(direct.y[1] - 0.85) < 1e-5,
               "Adam's first step is lr along each axis, whatever the gradient");
  lesson.claim(std::abs(direct.x.back()) < std::abs(zigzag.x.back()) / 3,
               "Adam gets much further along the valley");
  lesson.figure("04-valley", viz::line_chart({zigzag, direct},
                                             {.title = "Forty steps from (−4, 1) towards (0, 0)",
                                              .x = {.label = "a, the gentle direction"},
                                              .y = {.label = "b, the steep direction"}}));

  lesson.stage("SGD against Adam", "The curve again. How many rates work for each?");
  std::vector<double> by_sgd;
  std::vector<double> by_adam;
  fmt::print("    lr     SGD    Adam\n");
  for (const double lr : {0.001, 0.003, 0.01, 0.03, 0.1, 0.3}) {
    by_sgd.push_back(median_loss<optim::SGD>(lr));
    by_adam.push_back(median_loss<optim::Adam>(lr));
    fmt::print("{:>6}  {:6.4f}  {:6.4f}\n", lr, by_sgd.back(), by_adam.back());
  }
  lesson.claim(std::ranges::min(by_sgd) < 0.002 && std::ranges::min(by_adam) < 0.002,
               "at its best rate, each gets under 0.002");
  const auto works = [](double loss) { return loss < 0.05; };
  lesson.claim(std::ranges::count_if(by_adam, works) > std::ranges::count_if(by_sgd, works),
               "Adam gets under 0.05 at more of these rates than SGD does");

  return lesson.finish();
}
