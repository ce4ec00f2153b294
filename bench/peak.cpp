#include "bench/peak.hpp"

#include <algorithm>
#include <chrono>

#include "base/parallel.hpp"
#include "tensor/kernels/simd.hpp"
#include "tensor/threads.hpp"

namespace {

using heed::Index;
using heed::kernels::lanes;
using Vector = heed::kernels::Vector<float>;

constexpr int chains = 12;  // independent of each other, so that no unit waits for a result
constexpr Index rounds = 5'000'000;

void multiply_add(Index /*task*/) {
  volatile float unknown = 0.5F;  // to the compiler, which must therefore do the work
  const Vector factor = heed::kernels::splat<float>(unknown);
  Vector sums[chains];
  for (Vector& sum : sums) sum = heed::kernels::splat<float>(unknown);
  for (Index round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = heed::kernels::multiply_add(sum, factor, factor);
  }
  for (const Vector& sum : sums) unknown = heed::kernels::sum_of_lanes(sum);
}

}  // namespace

double peak_flops() {
  const int threads = heed::get_num_threads();
  double best = 0;
  for (int attempt = 0; attempt < 30; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    heed::base::parallel_tasks(threads, multiply_add);
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2.0 * threads * rounds * chains * lanes<float> / spent.count());
  }
  return best;
}
