// Every tolerance here is five standard errors, which chance exceeds less than once in a million.
#include <map>
#include <numbers>

#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

constexpr Index draws = 200000;

void check_mean(const Tensor& samples, double expected, double variance) {
  CHECK(std::abs(mean(samples.to(DType::float64)).item() - expected) <
        5 * std::sqrt(variance / samples.numel()));
}

void check_share(const Tensor& events, double p) { check_mean(events, p, p * (1 - p)); }

/// For independent samples of mean 0 and variance 1, the products have mean 0 and variance 1.
void check_uncorrelated(const Tensor& a, const Tensor& b) { check_mean(a * b, 0, 1); }

Tensor standardised_coins(double p, Rng& rng, Index count = draws) {
  return (bernoulli({count}, p, rng).to(DType::float64) - p) / std::sqrt(p * (1 - p));
}

}  // namespace

TEST_CASE("the generator of seed 0 is SplitMix64, on every machine") {
  Rng rng(0);
  CHECK(rng.bits() == 0xE220A8397B1DCDAFU);
  CHECK(rng.bits() == 0x6E789E6AA1B965F4U);
  CHECK(rng.bits() == 0x06C45D188009454FU);
}

TEST_CASE("a generator continues from its seed and counter, and forking draws nothing") {
  Rng rng(5);
  randn({7}, rng);
  bernoulli({9}, 0.5, rng);
  Rng resumed(rng.seed(), rng.counter());
  CHECK(rng.fork(3).bits() == Rng(5).fork(3).bits());
  CHECK(equal(rand({20}, rng), rand({20}, resumed)));
}

TEST_CASE("rand is uniform in [0, 1)") {
  Rng rng(1);
  for (const DType dtype : float_dtypes) {
    const Tensor x = rand({draws}, rng, dtype);
    CHECK(all((x >= 0) & (x < 1)));
    for (const double edge : {0.001, 0.1, 0.5, 0.75, 0.999}) check_share(x < edge, edge);
  }
}

TEST_CASE("randn has the normal distribution's mean, variance and tails") {
  Rng rng(2);
  const Tensor x = randn({draws}, rng);
  check_mean(x, 0, 1);
  check_mean(x * x, 1, 2);
  for (const double edge : {-3.0, -1.0, 0.0, 0.5, 2.0, 3.0}) {
    check_share(x > edge, std::erfc(edge / std::numbers::sqrt2) / 2);
  }
  check_uncorrelated(slice(x, 0, 1, draws), slice(x, 0, 0, -1));
}

TEST_CASE("randint gives each number in its range equally often") {
  Rng rng(3);
  const Tensor x = randint(-2, 5, {draws}, rng);
  CHECK(all((x >= -2) & (x < 5)));
  for (int value = -2; value < 5; ++value) check_share(x == value, 1.0 / 7);
}

TEST_CASE("shuffle gives each order equally often") {
  Rng rng(4);
  constexpr int rounds = 24000;
  std::map<Ints, int> seen;
  for (int round = 0; round < rounds; ++round) {
    Ints items = {0, 1, 2, 3};
    rng.shuffle(items);
    ++seen[items];
  }
  CHECK(seen.size() == 24);
  for (const auto& [order, count] : seen) CHECK(std::abs(count - 1000) < 5 * std::sqrt(1000));
}

TEST_CASE("neighbouring seeds and forks give unrelated numbers") {
  std::vector<Tensor> streams;
  for (Rng rng : {Rng(0), Rng(1), Rng(2), Rng(1).fork(0), Rng(1).fork(1), Rng(2).fork(0)}) {
    const Tensor stream = randn({20000}, rng);
    for (const Tensor& other : streams) {
      check_uncorrelated(stream, other);
      check_uncorrelated(slice(stream, 0, 2, 20000), slice(other, 0, 0, -2));
    }
    streams.push_back(stream);
  }
}

TEST_CASE("bernoulli, which makes dropout's masks, has the probability asked for") {
  Rng rng(5);
  for (const double p : {0.001, 0.1, 0.5, 0.9}) check_share(bernoulli({draws}, p, rng), p);
  CHECK_FALSE(any(bernoulli({draws}, 0, rng)));
  CHECK(all(bernoulli({draws}, 1, rng)));
}

TEST_CASE("a mask's elements are independent of their neighbours, and of the next mask") {
  Rng rng(6);
  for (const double p : {0.5, 0.7, 0.9}) {
    for (int round = 0; round < 4; ++round) {
      const Tensor mask = standardised_coins(p, rng);
      check_uncorrelated(mask, standardised_coins(p, rng));
      for (const Index lag : {1, 2, 3, 4, 8, 16, 64, 128, 256, 512, 1024, 65536}) {
        CAPTURE(lag);
        check_uncorrelated(slice(mask, 0, lag, draws), slice(mask, 0, 0, -lag));
      }
    }
  }
}

TEST_CASE("over many small masks, each place is fair and unrelated to the others") {
  Rng rng(7);
  constexpr Index masks = 5000;
  std::vector<Tensor> rows(masks);
  for (Tensor& row : rows) row = standardised_coins(0.7, rng, 24);
  const Tensor coins = stack(rows);
  const Tensor covariances = matmul(transpose(coins), coins) / masks;
  const double limit = 5 / std::sqrt(masks);
  CHECK(amax(abs(mean(coins, 0))).item() < limit);
  CHECK(amax(abs(covariances - eye(24, DType::float64))).item() < limit);
}

TEST_CASE("an impossible distribution is refused") {
  Rng rng(8);
  CHECK_ERROR(bernoulli({2}, 1.5, rng), "from 0 to 1, not 1.5");
  CHECK_ERROR(bernoulli({2}, not_a_number, rng), "not nan");
  CHECK_ERROR(randint(3, 3, {2}, rng), "no number is at least 3 and below 3");
  CHECK_ERROR(randn({2}, rng, DType::int32), "randn: needs float32 or float64");
  CHECK_ERROR(rand({-1}, rng), "rand: the shape [-1] has a negative size");
}
