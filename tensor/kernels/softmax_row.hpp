// Softmax over one row, for the kernels that contain one.
#pragma once

#include "tensor/kernels/simd.hpp"

namespace heed::kernels {

/// What to subtract before exp so that nothing overflows: the largest element, or 0 if all are −∞.
template <class T>
T softmax_shift(const T* row, Index size) {
  Vector<T> best = splat(-infinity<T>);
  for_each_vector<T>(size, [&](auto at) { best = larger(best, at.load(row, -infinity<T>)); });
  const T largest = max_of_lanes(best);
  return largest == -infinity<T> ? 0 : largest;
}

/// Writes exp(row − shift) to `out`, which may be the row itself, and returns the sum.
template <class T>
T exponentiate(const T* row, Index size, T shift, T* out) {
  Vector<T> total{};
  for_each_vector<T>(size, [&](auto at) {
    const Vector<T> powers = exp_of_lanes(at.load(row, -infinity<T>) - shift);
    total += powers;
    at.store(out, powers);
  });
  return sum_of_lanes(total);
}

template <class T>
void softmax_row(const T* row, Index size, T* out) {
  const T total = exponentiate(row, size, softmax_shift(row, size), out);
  const T scale = total == 0 ? 0 : 1 / total;
  for_each_vector<T>(size, [&](auto at) { at.store(out, at.load(out) * scale); });
}

}  // namespace heed::kernels
