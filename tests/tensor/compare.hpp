// Comparing tensors in tests, and laying the same numbers out in memory in different ways.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "tensor/ops.hpp"
#include "tensor/threads.hpp"
#include "tests/support.hpp"

namespace heed::testing {

using Values = std::vector<double>;
using Ints = std::vector<int>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::array float_dtypes = {DType::float32, DType::float64};

/// The largest difference, as a share of the largest expected value if that is above 1. It is
/// infinite if the shapes differ or either holds a NaN.
inline double difference(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return infinity;
  if (actual.numel() == 0) return 0;
  const Tensor wanted = expected.to(DType::float64);
  const Tensor gap = abs(actual.to(DType::float64) - wanted);
  if (!all(isfinite(gap))) return infinity;
  return amax(gap).item() / std::max(amax(abs(wanted)).item(), 1.0);
}

/// The difference that rounding can explain between two orders of the same arithmetic.
inline double rounding(DType dtype) { return dtype == DType::float32 ? 1e-5 : 1e-13; }

inline bool same_bits(const Tensor& a, const Tensor& b) {
  const Values left = a.to_vector();
  const Values right = b.to_vector();
  return a.shape() == b.shape() && a.dtype() == b.dtype() &&
         (left.empty() ||
          std::memcmp(left.data(), right.data(), left.size() * sizeof(double)) == 0);
}

/// Whole numbers from −4 to 4. Their sums and products are exact, in any order.
inline Tensor whole_numbers(const Shape& shape, Rng& rng, DType dtype) {
  return randint(-4, 5, shape, rng).to(dtype);
}

enum class Layout { dense, transposed, gapped, reversed };
inline constexpr std::array layouts = {Layout::dense, Layout::transposed, Layout::gapped,
                                       Layout::reversed};

/// A copy of x with other strides.
inline Tensor laid_out(const Tensor& x, Layout layout) {
  if (layout == Layout::dense || x.dim() == 0 || x.numel() == 0) return x.clone();
  if (layout == Layout::transposed) {
    return x.dim() < 2 ? x.clone() : transpose(transpose(x).clone());
  }
  if (layout == Layout::gapped) return select(stack({ones_like(x), x}, -1), -1, 1);
  const Tensor room = zeros_like(x);
  Shape strides = room.strides();
  for (Index& stride : strides) stride = -stride;
  Tensor backwards = as_strided(room, x.shape(), strides, x.numel() - 1);
  backwards.copy_(x);
  return backwards;
}

/// Sets the number of threads for as long as it lives.
class Threads {
 public:
  explicit Threads(int count) { set_num_threads(count); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() { set_num_threads(before_); }

 private:
  int before_ = get_num_threads();
};

/// Checks that `compute` returns the same tensors, bit for bit, on 1 to 64 threads.
template <class Compute>
void check_any_thread_count(const Compute& compute) {
  const Threads one(1);
  const std::vector<Tensor> expected = compute();
  for (const int count : {2, 3, 7, 16, 64}) {
    const Threads several(count);
    const std::vector<Tensor> actual = compute();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CHECK_MESSAGE(same_bits(actual[i], expected[i]), "result ", i, " on ", count, " threads");
    }
  }
}

}  // namespace heed::testing
