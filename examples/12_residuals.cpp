// Lesson 12: a deep stack learns only if each layer adds to its input, and sizes are kept in check.
// Its page is notebooks-md/12-residuals.md.
#include <algorithm>
#include <cmath>

#include "examples/support/experiment.hpp"
#include "examples/support/lesson.hpp"
#include "nn/embedding.hpp"
#include "nn/feed_forward.hpp"
#include "nn/loss.hpp"
#include "nn/residual.hpp"
#include "optim/optim.hpp"
#include "viz/viz.hpp"

using namespace heed;
using namespace experiment;

namespace {

constexpr int depth = 24;
constexpr Index width = 32;

/// Reads two digits through 24 feed-forward blocks, and scores the last digit of their sum.
class Stack : public nn::Module {
 public:
  Stack(const nn::ResidualOptions& wiring, Rng& rng)
      : Module("Stack"),
        embedding_(register_module("embedding", nn::Embedding(10, width / 2, rng))),
        output_(register_module("output", nn::Linear(width, 10, rng))) {
    for (int i = 0; i < depth; ++i) {
      blocks_.push_back(
          register_module(fmt::format("block.{}", i), nn::FeedForward(width, 2 * width, rng)));
      wires_.push_back(register_module(fmt::format("wire.{}", i), nn::Residual(width, wiring)));
    }
    if (wiring.norm == nn::Norm::pre) last_norm_ = register_module("norm", nn::LayerNorm(width));
  }

  /// The loss on all 100 pairs of digits.
  Variable loss(nn::Context context = {}) const {
    std::vector<int> pairs;
    std::vector<int> sums;
    for (int i = 0; i < 100; ++i) {
      pairs.insert(pairs.end(), {i / 10, i % 10});
      sums.push_back((i / 10 + i % 10) % 10);
    }
    Variable x = reshape(embedding_(from_ints(pairs)), {100, width}) * std::sqrt(width / 2.0);
    // [stack]
    for (int i = 0; i < depth; ++i) {
      x = wires_[i](x, context, [&](const Variable& h) { return blocks_[i](h); });
    }
    // [end]
    return nn::cross_entropy(output_(last_norm_ ? (*last_norm_)(x) : x), from_ints(sums));
  }

 private:
  nn::Embedding embedding_;
  nn::Linear output_;
  std::vector<nn::FeedForward> blocks_;
  std::vector<nn::Residual> wires_;
  std::optional<nn::LayerNorm> last_norm_;
};

struct Wiring {
  std::string name;
  nn::ResidualOptions options;
};

/// The root of the mean square: the size of a typical number.
double typical(const Tensor& x) { return std::sqrt(mean(x * x).item()); }

/// What enters each block of an untrained stack, and the gradient that comes back to it.
struct Profile {
  viz::Series signal;
  viz::Series gradient;
};

Profile profile(const Wiring& wiring) {
  Rng rng(seed);
  nn::Trace trace;
  Stack(wiring.options, rng).loss({.trace = &trace}).backward();
  viz::Series empty = {.name = wiring.name, .x = (arange(depth) + 1).to_vector()};
  empty.dashed = !wiring.options.skip;
  Profile result = {empty, empty};
  for (int i = 0; i < depth; ++i) {
    const Variable& input = trace[fmt::format("wire.{}.input", i)];
    result.signal.y.push_back(typical(input.value()));
    result.gradient.y.push_back(norm(input.grad()).item());
  }
  fmt::print("{}\n", wiring.name);
  fmt::print("  signal    {:10.6f} at block 1  {:10.6f} at block {}\n", result.signal.y.front(),
             result.signal.y.back(), depth);
  fmt::print("  gradient  {:10.6f} at block 1  {:10.6f} at block {}\n", result.gradient.y.front(),
             result.gradient.y.back(), depth);
  return result;
}

/// The gradient that reaches the first block, as a multiple of that at the last.
double reaching(const Profile& profile) {
  return profile.gradient.y.front() / profile.gradient.y.back();
}

std::string draw(const std::vector<Profile>& profiles, viz::Series Profile::* part,
                 const std::string& title, const std::string& label) {
  std::vector<viz::Series> series;
  series.reserve(profiles.size());
  for (const Profile& each : profiles) series.push_back(each.*part);
  return viz::line_chart(
      series, {.title = title, .x = {"block"}, .y = {.label = label, .log = true}, .height = 320});
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);
  const std::vector<Wiring> wirings = {
      {"F(x)", {.norm = nn::Norm::none, .skip = false}},
      {"x + F(x)", {.norm = nn::Norm::none}},
      {"norm(x + F(x))", {.norm = nn::Norm::post}},
      {"x + F(norm(x))", {.norm = nn::Norm::pre}},
      {"norm(F(x))", {.norm = nn::Norm::post, .skip = false}},
  };
  std::vector<Profile> profiles;

  lesson.stage("A plain stack", "Follow the signal up, and the gradient down.");
  profiles.push_back(profile(wirings[0]));
  lesson.claim(reaching(profiles[0]) < 0.002, "the gradient all but vanishes on its way down");

  lesson.stage("A block that does nothing", "F gives zeros. What comes out, and what goes back?");
  // [identity]
  const nn::Residual bare(3, {.norm = nn::Norm::none});
  const Variable x = parameter(tensor({1, 2, 3}));
  const Variable y = bare(x, {}, [](const Variable& h) { return 0 * h; });
  sum(y).backward();
  fmt::print("output {:.0}, gradient {:.0}\n", y, x.grad());
  // [end]
  lesson.claim(
      equal(y.value(), x.value()) && equal(x.grad(), ones({3})) && bare.parameter_count() == 0,
      "x and its gradient pass untouched, and the connection has no parameter");

  lesson.stage("Residual connections", "Nothing vanishes now. Is all well?");
  profiles.push_back(profile(wirings[1]));
  lesson.claim(profiles[1].signal.y.back() > 10 && reaching(profiles[1]) > 10,
               "now the signal and the gradient both grow");

  lesson.stage("Layer norm", "The second row is the first, times 100, plus 5.");
  // [norm]
  const Variable normed = nn::LayerNorm(4)(tensor({{1, 0, 0, 0}, {105, 5, 5, 5}}));
  fmt::print("{:.3}\n", normed);
  // [end]
  lesson.claim(
      allclose(normed.value(), broadcast_to(tensor({3, -1, -1, -1}) / std::sqrt(3), {2, 4}), 1e-4),
      "each row keeps its pattern, and loses its size and its offset");

  lesson.stage("With layer norm", "Compare block 1 with block 24 in each.");
  for (const int i : {2, 3, 4}) profiles.push_back(profile(wirings[i]));
  const auto moderate = [](double ratio) { return ratio > 0.1 && ratio < 20; };
  lesson.claim(
      moderate(reaching(profiles[2])) && moderate(reaching(profiles[3])),
      "with post-norm or pre-norm, the first block's gradient is comparable to the last's");
  lesson.figure("12-depth",
                viz::panels({draw(profiles, &Profile::signal, "The signal, going up",
                                  "typical size of the input"),
                             draw(profiles, &Profile::gradient, "The gradient, coming back",
                                  "length of the gradient")},
                            {.columns = 1}));

  lesson.stage("Training", "Guessing costs 2.30. Which wirings learn at every rate?");
  std::vector<std::vector<double>> losses;
  fmt::print("loss at the rate   0.001   0.003    0.01\n");
  for (const Wiring& wiring : wirings) {
    std::vector<double>& row = losses.emplace_back();
    for (const double rate : {0.001, 0.003, 0.01}) {
      Rng rng(seed);
      const Stack stack(wiring.options, rng);
      row.push_back(final_loss(train(stack, /*steps=*/200, rate, [&] { return stack.loss(); })));
    }
    fmt::print("{:<16}{:8.2f}\n", wiring.name, fmt::join(row, ""));
  }
  lesson.claim(std::ranges::max(losses[3]) < 0.3, "pre-norm learns at every rate");
  lesson.claim(losses[2][0] < 0.3 && losses[2][2] > 1,
               "post-norm learns at the lowest rate, but not the highest");

  return lesson.finish();
}
