// Random numbers that are the same for the same seed, with any compiler and any number of threads.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tensor/tensor.hpp"

namespace heed {

/// A counter-based generator: draw number n is a hash of (seed, n). Those two numbers are its whole
/// state, so Rng(rng.seed(), rng.counter()) continues exactly where rng is.
class Rng {
 public:
  explicit Rng(std::uint64_t seed, std::uint64_t counter = 0) : seed_(seed), counter_(counter) {}

  std::uint64_t seed() const { return seed_; }
  std::uint64_t counter() const { return counter_; }

  /// An independent generator for each `stream`, such as one an epoch. It draws nothing from this.
  Rng fork(std::uint64_t stream) const;

  /// 64 random bits.
  std::uint64_t bits();
  /// A number in [0, 1).
  double uniform();
  /// A number from the normal distribution with mean 0 and variance 1.
  double normal();
  /// A whole number in [low, high).
  Index integer(Index low, Index high);

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (Index last = std::ssize(items) - 1; last > 0; --last) {
      std::swap(items[last], items[integer(0, last + 1)]);
    }
  }

 private:
  std::uint64_t seed_;
  std::uint64_t counter_;
};

/// Uniform in [0, 1).
Tensor rand(const Shape& shape, Rng& rng, DType dtype = DType::float32);
/// Normal, with mean 0 and variance 1.
Tensor randn(const Shape& shape, Rng& rng, DType dtype = DType::float32);
/// int32, uniform in [low, high).
Tensor randint(int low, int high, const Shape& shape, Rng& rng);
/// Boolean, each element true with the given probability.
Tensor bernoulli(const Shape& shape, double probability, Rng& rng);

}  // namespace heed
