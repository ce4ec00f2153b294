#include "text/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "tensor/create.hpp"
#include "tests/support.hpp"

using namespace heed;
using namespace heed::text;

namespace {

using Numbers = std::vector<double>;

Tensor logits_row(const Numbers& values) {
  return from_values(values, {std::ssize(values)}, DType::float64);
}

Tensor logits_for(Numbers probabilities) {
  for (double& value : probabilities) value = std::log(value);
  return logits_row(probabilities);
}

void check_distribution(const Tensor& got, const Numbers& weights) {
  double total = 0;
  for (const double weight : weights) total += weight;
  const Numbers values = got.to_vector();
  REQUIRE(values.size() == weights.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK_MESSAGE(std::abs(values[i] - weights[i] / total) < 1e-12,
                  "token " << i << ": " << values[i]);
  }
}

}  // namespace

TEST_CASE("temperature T raises each probability to the power 1/T") {
  const Tensor logits = logits_for({0.5, 0.3, 0.2});
  check_distribution(sampling_probabilities(logits, {}), {5, 3, 2});
  check_distribution(sampling_probabilities(logits, {}, {.temperature = 0.5}), {25, 9, 4});
  check_distribution(sampling_probabilities(logits, {}, {.temperature = 1e-320}), {1, 0, 0});
  check_distribution(sampling_probabilities(logits_row({1000, 1000}), {}), {1, 1});
}

TEST_CASE("top-p keeps the token that crosses p, and comes after temperature and top-k") {
  const Tensor logits = logits_for({0.5, 0.3, 0.15, 0.05});
  const auto with = [&](SamplingOptions options) {
    return sampling_probabilities(logits, {}, options);
  };
  check_distribution(with({.top_p = 0.6}), {0.625, 0.375, 0, 0});
  check_distribution(with({.temperature = 0.5, .top_p = 0.6}), {1, 0, 0, 0});
  check_distribution(with({.top_k = 2, .top_p = 0.6}), {1, 0, 0, 0});
  check_distribution(with({.top_p = 1e-300}), {1, 0, 0, 0});
  check_distribution(with({.top_k = 3}), {50, 30, 15, 0});
  check_distribution(with({.top_k = 99}), {50, 30, 15, 5});
}

TEST_CASE("top-p on a large vocabulary keeps what a full sort keeps") {
  Rng rng(1);
  Numbers weights(5000);
  double total = 0;
  for (double& weight : weights) total += weight = std::exp(3 * rng.normal());
  Numbers sorted = weights;
  std::ranges::sort(sorted, std::greater<>());
  for (const double p : {0.1, 0.9, 0.9999}) {
    std::size_t needed = 0;
    for (double sum = 0; sum < p * total;) sum += sorted[needed++];
    const Numbers got = sampling_probabilities(logits_for(weights), {}, {.top_p = p}).to_vector();
    CHECK(std::ranges::equal(got, weights, [&](double probability, double weight) {
      return (probability > 0) == (weight >= sorted[needed - 1]);
    }));
  }
}

TEST_CASE("a repetition penalty of 2 turns the logits −2 and 2 into −4 and 1, once") {
  check_distribution(
      sampling_probabilities(logits_row({-2, 2, 0.5}), {0, 1, 1}, {.repetition_penalty = 2}),
      {std::exp(-4), std::exp(1), std::exp(0.5)});
}

TEST_CASE("temperature 0 is greedy after the penalty, and ties go to the smaller id") {
  Rng rng(2);
  const Tensor logits = logits_row({1, 3, 3, 2});
  CHECK(sample(logits, {}, rng, {.temperature = 0}) == 1);
  CHECK(sample(logits, {}, rng, {.top_k = 1}) == 1);
  CHECK(sample(logits, {1, 2}, rng, {.temperature = 0, .repetition_penalty = 2}) == 3);
}

TEST_CASE("tokens are drawn as often as their probabilities say, with one number each") {
  const Tensor logits = logits_for({0.15, 0, 0.5, 0.05, 0.3}).to(DType::float32);
  Rng rng(3);
  Rng twin(3);
  std::vector<int> counts(5);
  for (int i = 0; i < 3800; ++i) {
    ++counts[sample(logits, {}, rng, {.top_k = 3})];
    twin.uniform();
  }
  CHECK(rng.counter() == twin.counter());
  CHECK(counts[1] + counts[3] == 0);
  // No count's deviation is above √(3800 · ½ · ½) = 31.
  CHECK(std::abs(counts[0] - 600) < 5 * 31);
  CHECK(std::abs(counts[2] - 2000) < 5 * 31);
  CHECK(std::abs(counts[4] - 1200) < 5 * 31);
}

TEST_CASE("sampling refuses options and logits that define no distribution") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Rng rng(4);
  const Tensor logits = logits_row({1, 2});
  CHECK_ERROR(sample(logits, {}, rng, {.temperature = -1}), "temperature must be 0 or more");
  CHECK_ERROR(sample(logits, {}, rng, {.temperature = infinity}), "but is inf");
  CHECK_ERROR(sample(logits, {}, rng, {.top_k = -1}), "top_k must be 0 or more");
  CHECK_ERROR(sample(logits, {}, rng, {.top_p = 0}), "top_p must be above 0 and at most 1");
  CHECK_ERROR(sample(logits, {}, rng, {.repetition_penalty = 0}), "repetition_penalty must be");
  CHECK_ERROR(sample(logits, {2}, rng), "the token 2 was seen, but there are 2 logits");
  CHECK_ERROR(sample(logits_row({0, std::nan("")}), {}, rng), "the logit of token 1 is nan");
  CHECK_ERROR(sample(logits_row({infinity}), {}, rng), "the logit of token 0 is inf");
  CHECK_ERROR(sample(logits_row({-infinity}), {}, rng), "none has a finite logit");
  CHECK_ERROR(sample(zeros({1, 2}), {}, rng), "[vocabulary], but have [1, 2]");
  CHECK_ERROR(sampling_probabilities(Tensor(), {}), "must have the shape [vocabulary]");
}
