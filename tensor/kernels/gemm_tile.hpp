// The innermost loop of matrix multiplication, and the copy that lays its operands out for it.
#pragma once

#include "tensor/kernels/gemm.hpp"
#include "tensor/kernels/simd.hpp"

namespace heed::kernels {

/// A tile of the output, Rows × Vectors, stays in registers while k runs. Each step loads Vectors
/// vectors of b and Rows numbers of a, and does Rows · Vectors multiply-adds with them: enough work
/// for each load to keep the arithmetic units busy. b, start and out have the column stride 1.
template <class T, int Rows, int Vectors>
void multiply_tile(const Product<T>& tile) {
  constexpr Index width = lanes<T>;
  Vector<T> sums[Rows][Vectors];
  const Matrix<T> start = tile.start;
#pragma GCC unroll 16
  for (int i = 0; i < Rows; ++i) {
    for (int j = 0; j < Vectors; ++j) {
      sums[i][j] = start.data != nullptr ? load(start.row(i) + j * width) : Vector<T>{};
    }
  }
  const Matrix<T> a = tile.a;
  const T* b = tile.b.data;
#pragma GCC unroll 4
  for (Index k = 0; k < a.columns; ++k, b += Vectors * width) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) {
      for (int j = 0; j < Vectors; ++j) sums[i][j] += a(i, k) * load(b + j * width);
    }
  }
  const Matrix<T> out = tile.out;
  const Vector<T> floor = splat(tile.relu ? T{0} : -infinity<T>);
#pragma GCC unroll 16
  for (int i = 0; i < Rows; ++i) {
    for (int j = 0; j < Vectors; ++j) store(out.row(i) + j * width, larger(floor, sums[i][j]));
  }
}

/// Copies a 4 × 4 block, turning its rows into columns.
template <class T>
void transpose_4x4(const T* from, Index from_stride, T* to, Index to_stride) {
  using Four = Vector<T, 4>;
  Four rows[4];
  for (int i = 0; i < 4; ++i) std::memcpy(&rows[i], from + i * from_stride, sizeof(Four));
  const Four low01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const Four low23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const Four high01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const Four high23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  const Four columns[4] = {__builtin_shufflevector(low01, low23, 0, 1, 4, 5),
                           __builtin_shufflevector(low01, low23, 2, 3, 6, 7),
                           __builtin_shufflevector(high01, high23, 0, 1, 4, 5),
                           __builtin_shufflevector(high01, high23, 2, 3, 6, 7)};
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_stride, &columns[i], sizeof(Four));
}

/// Copies up to Width columns into a panel [rows, Width], with zeros in any columns left over.
template <Index Width, class T>
void pack_panel(const Matrix<T> from, T* panel) {
  if (from.column_stride == 1 && from.columns == Width) {
    for (Index k = 0; k < from.rows; ++k) {
      std::memcpy(panel + k * Width, from.row(k), Width * sizeof(T));
    }
    return;
  }
  if (from.columns < Width) std::fill_n(panel, from.rows * Width, 0);
  const Index fours = from.row_stride == 1 ? from.rows / 4 * 4 : 0;  // rows that go 4 × 4 at a time
  Index j = 0;
  for (; j + 4 <= from.columns; j += 4) {
    for (Index k = 0; k < fours; k += 4) {
      transpose_4x4(&from(k, j), from.column_stride, panel + k * Width + j, Width);
    }
    for (Index k = fours; k < from.rows; ++k) {
      for (Index i = j; i < j + 4; ++i) panel[k * Width + i] = from(k, i);
    }
  }
  for (; j < from.columns; ++j) {
    for (Index k = 0; k < from.rows; ++k) panel[k * Width + j] = from(k, j);
  }
}

}  // namespace heed::kernels
