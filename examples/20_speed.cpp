// Lesson 20: the same multiplications in a better order, from the triple loop to heed's matmul.
// Its page is notebooks-md/20-speed.md.
#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <functional>

#include "examples/support/lesson.hpp"
#include "nn/layer_norm.hpp"
#include "tensor/ops.hpp"
#include "tensor/threads.hpp"
#include "viz/viz.hpp"

using namespace heed;

namespace {

constexpr std::uint64_t seed = 1;

/// n × n numbers, row after row.
using Square = std::vector<float>;

/// The formula as written: each number of c is a row of a times a column of b.
Square triple_loop(const Square& a, const Square& b, Index n) {
  Square c(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      float sum = 0;
      for (Index k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
  return c;
}

/// The two inner loops swapped: each row of c is a weighted sum of the rows of b.
Square reordered(const Square& a, const Square& b, Index n) {
  Square c(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < n; ++k) {
      const float weight = a[i * n + k];
      for (Index j = 0; j < n; ++j) c[i * n + j] += weight * b[k * n + j];
    }
  }
  return c;
}

/// Four floats, which one instruction adds or multiplies at once.
using Four = float __attribute__((vector_size(16)));

/// 4 × 8 sums stay in registers while k runs. n must be a multiple of 8, and of `rows`.
Square tiled(const Square& a, const Square& b, Index n) {
  Square c(n * n);
  constexpr int rows = 4;
  std::vector<std::array<Four, 2>> panel(n);  // 8 columns of b, packed side by side
  for (Index j = 0; j < n; j += 8) {
    for (Index k = 0; k < n; ++k) std::memcpy(&panel[k], &b[k * n + j], sizeof(panel[k]));
    for (Index i = 0; i < n; i += rows) {
      std::array<std::array<Four, 2>, rows> sums = {};
      for (Index k = 0; k < n; ++k) {
        for (int row = 0; row < rows; ++row) {
          sums[row][0] += a[(i + row) * n + k] * panel[k][0];
          sums[row][1] += a[(i + row) * n + k] * panel[k][1];
        }
      }
      for (int row = 0; row < rows; ++row) {
        std::memcpy(&c[(i + row) * n + j], &sums[row], sizeof(sums[row]));
      }
    }
  }
  return c;
}

Square square_of(const Tensor& x) {
  const std::vector<double> values = x.to_vector();
  return {values.begin(), values.end()};
}

/// The processor's time for the shortest of three runs, since other programs can only add to it.
double seconds(const std::function<void()>& work) {
  std::array<double, 3> times = {};
  for (double& time : times) {
    const std::clock_t start = std::clock();
    work();
    time = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  return std::ranges::min(times);
}

/// Prints and returns the speed of a product of that size.
double gflops(Index n, const std::function<void()>& product) {
  const Index repeats = 1 + 20'000'000 / (n * n * n);  // a small one is too quick for the clock
  const double time = seconds([&] {
    for (Index i = 0; i < repeats; ++i) product();
  });
  const double rate = 2e-9 * n * n * n * repeats / time;
  fmt::print("n = {:3}: {:5.1f} GFLOP/s\n", n, rate);
  return rate;
}

const std::vector<Index> sizes = {64, 256, 512};

/// Times one of the loops above at each size, and holds its results against heed's.
viz::Values measure(Lesson& lesson, const std::string& name,
                    Square (*multiply)(const Square&, const Square&, Index)) {
  Rng rng(seed);
  viz::Values rates = {.name = name};
  bool agrees = true;
  for (const Index n : sizes) {
    const Tensor a = randn({n, n}, rng), b = randn({n, n}, rng);
    const Square left = square_of(a), right = square_of(b);
    Square c;
    rates.values.push_back(gflops(n, [&] { c = multiply(left, right, n); }));
    agrees = agrees && allclose(from_values({c.begin(), c.end()}, {n, n}), matmul(a, b), 0, 1e-2);
  }
  lesson.claim(agrees, "the product is that of heed::matmul, but for rounding");
  return rates;
}

/// The order in which each loop reads a 4 × 4 matrix b, for one row of c.
std::string draw_order() {
  const Tensor along_rows = reshape(arange(16, DType::float32) + 1, {4, 4});
  const auto row = [](const std::string& label, const Tensor& order) {
    viz::TokenRow cells = {.label = label};
    for (const double turn : order.to_vector()) {
      const auto place = static_cast<int>(cells.boxes.size());
      cells.boxes.push_back({.text = fmt::format("{}", turn), .color = place / 4});
    }
    return cells;
  };
  return viz::token_rows({row("triple loop", transpose(along_rows)), row("reordered", along_rows)},
                         {.title = "The order of reading a 4 × 4 matrix in memory, a colour a row",
                          .equal_widths = true});
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);
  Rng rng(seed);
  set_num_threads(1);
  std::vector<viz::Values> rates;

  lesson.stage("The triple loop", "The rate should not depend on the size. Does it?");
  rates.push_back(measure(lesson, "triple loop", triple_loop));
  lesson.figure("20-order", draw_order());

  lesson.stage("Reordered", "The same multiplications, with two loops swapped.");
  rates.push_back(measure(lesson, "reordered", reordered));

  lesson.stage("A tile", "Each number that is loaded is now used several times.");
  rates.push_back(measure(lesson, "tile", tiled));

  lesson.stage("The library", "The same plan, with this processor's widest instructions.");
  rates.push_back({.name = "heed::matmul"});
  std::vector<std::string> labels;
  for (const Index n : sizes) {
    const Tensor a = randn({n, n}, rng), b = randn({n, n}, rng);
    rates.back().values.push_back(gflops(n, [&] { matmul(a, b); }));
    labels.push_back(fmt::format("n = {}", n));
  }
  lesson.figure("20-speed", viz::bar_chart(labels, rates,
                                           {.title = "One product, four ways, on one thread",
                                            .x = {"size of the matrices"},
                                            .y = {"GFLOP/s"}}));

  lesson.stage("Sharing out a sum", "The four numbers add up to 2. What does a float make of it?");
  // [order]
  const std::array<float, 4> x = {1e8F, 1, -1e8F, 1};
  const float one_thread = ((x[0] + x[1]) + x[2]) + x[3];
  const float two_threads = (x[0] + x[1]) + (x[2] + x[3]);
  fmt::print("from left to right: {}\nin two halves:      {}\n", one_thread, two_threads);
  // [end]
  lesson.claim(one_thread != two_threads, "the order of additions changes the result");

  lesson.stage("Sharing out the results", "No sum is split, so no bit should differ.");
  // [threads]
  const Tensor a = randn({300, 700}, rng), b = randn({700, 200}, rng);
  const Tensor alone = matmul(a, b);
  set_num_threads(3);
  const Tensor together = matmul(a, b);
  // [end]
  lesson.claim(equal(alone, together), "one thread and three give the same bits");
  set_num_threads(1);

  lesson.stage("Fusing", "One pass through memory, against one for each operation.");
  // [fused]
  const nn::LayerNorm norm(512);
  const Tensor states = randn({2048, 512}, rng);
  Variable plain, fused;
  const double slow = seconds([&] { plain = nn::layer_norm(states, norm.weight(), norm.bias()); });
  const double fast = seconds([&] { fused = norm(states); });
  fmt::print("plain {:.1f} ms, fused {:.1f} ms\n", 1000 * slow, 1000 * fast);
  // [end]
  lesson.claim(allclose(fused.value(), plain.value(), 0, 1e-3), "both give the same numbers");

  return lesson.finish();
}
