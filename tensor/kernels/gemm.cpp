// The loops around the tile (after Goto and van de Geijn 2008). They cut the matrices so that what
// a tile reads is already near: a few rows of a in the first-level cache, a block of b in the
// second.
#include "tensor/kernels/gemm.hpp"

#include <array>

#include "tensor/kernels/gemm_tile.hpp"
#include "tensor/kernels/parallel.hpp"
#include "tensor/kernels/scratch.hpp"

namespace heed::kernels {
namespace {

constexpr Index block_depth = 256;        // steps of k at a time
constexpr Index block_bytes = 192 << 10;  // of b
constexpr Index multiply_adds_worth_a_thread = 1 << 17;

template <class T>
Product<T> part_of(const Product<T>& whole, Index row, Index column, Index height, Index width) {
  return {.a = whole.a.row_range(row, height),
          .b = whole.b.column_range(column, width),
          .out = whole.out.block(row, column, height, width),
          .start = whole.start.block(row, column, height, width),
          .relu = whole.relu};
}

template <class T>
void copy(const Matrix<T> from, const Matrix<T> to) {
  for (Index j = 0; j < to.columns; ++j) {
    for (Index i = 0; i < to.rows; ++i) to(i, j) = from(i, j);
  }
}

/// Multiplies on one thread, with tiles of Rows × Vectors.
template <class T, int Rows, int Vectors>
class Tiled {
 public:
  static void multiply(const Product<T>& whole) {
    const Index depth = whole.a.columns;
    const Index steps = std::max<Index>(1, (depth + block_depth - 1) / block_depth);
    const Index step = std::max<Index>(1, (depth + steps - 1) / steps);
    const Index widest = block_bytes / sizeof(T) / step / width * width;
    const Index blocks = (whole.out.columns + widest - 1) / widest;
    const Index columns = round_up((whole.out.columns + blocks - 1) / blocks, width);
    for (Index j = 0; j < whole.out.columns; j += columns) {
      const Product<T> strip =
          part_of(whole, 0, j, whole.out.rows, std::min(columns, whole.out.columns - j));
      for (Index k = 0; k == 0 || k < depth; k += step) {
        const Index count = std::min(step, depth - k);
        multiply_block({.a = strip.a.column_range(k, count),
                        .b = strip.b.row_range(k, count),
                        .out = strip.out,
                        .start = k == 0 ? strip.start : strip.out,
                        .relu = whole.relu && k + count == depth});
      }
    }
  }

 private:
  static constexpr Index width = Vectors * lanes<T>;

  static void multiply_block(const Product<T>& block) {
    const Index depth = block.a.columns;
    const Index columns = block.out.columns;
    thread_local Scratch scratch;
    T* const panels = scratch.get<T>(depth * (round_up(columns, width) + Rows));
    T* const packed_a = panels + depth * round_up(columns, width);
    for (Index j = 0; j < columns; j += width) {
      pack_panel<width>(block.b.column_range(j, std::min(width, columns - j)), panels + j * depth);
    }
    // The tile can read a where it lies, but a transposed a is worth packing if it is read often.
    const bool pack_a = block.a.column_stride != 1 && columns > 2 * width;
    const bool rows_are_dense = block.out.column_stride == 1 && block.start.column_stride == 1;

    for (Index i = 0; i < block.out.rows; i += Rows) {
      const Index height = std::min<Index>(Rows, block.out.rows - i);
      const auto multiply_rows = tile_functions[height - 1];
      Product<T> tile{.a = block.a.row_range(i, height), .relu = block.relu};
      if (pack_a) {
        pack_panel<Rows>(tile.a.transposed(), packed_a);
        tile.a = {packed_a, height, depth, 1, Rows};
      }
      for (Index j = 0; j < columns; j += width) {
        tile.b.data = panels + j * depth;
        tile.out = block.out.block(i, j, height, std::min(width, columns - j));
        tile.start = block.start.block(i, j, height, tile.out.columns);
        if (rows_are_dense && tile.out.columns == width) {
          multiply_rows(tile);
        } else {
          multiply_edge(multiply_rows, tile);
        }
      }
    }
  }

  /// A tile that vectors cannot be stored into is computed in a spare one and copied.
  static void multiply_edge(void (*multiply_rows)(const Product<T>&), Product<T> tile) {
    alignas(64) std::array<T, Rows * width> spare{};
    const Matrix<T> out = tile.out;
    tile.out = {spare.data(), out.rows, out.columns, width, 1};
    if (tile.start.data != nullptr) {
      copy(tile.start, tile.out);
      tile.start = tile.out;
    }
    multiply_rows(tile);
    copy(tile.out, out);
  }

  /// One for each height, since the last rows may not fill a tile.
  static constexpr auto tile_functions = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{&multiply_tile<T, I + 1, Vectors>...};
  }(std::make_integer_sequence<int, Rows>());
};

template <class T>
void multiply_here(const Product<T>& product) {
  // 6 × 2 sums, 2 vectors of b and 1 of a use 15 of AVX2's 16 registers.
  if (product.out.columns > lanes<T>) return Tiled<T, 6, 2>::multiply(product);
  Tiled<T, 8, 1>::multiply(product);
}

}  // namespace

template <class T>
void gemm(const Product<T>& product) {
  const Index rows = product.out.rows;
  const Index columns = product.out.columns;
  if (rows == 0 || columns == 0) return;

  // With few rows, as in decoding, packing a transposed b would cost more than the product.
  // outᵀ = bᵀ aᵀ packs the small operand instead.
  if (rows <= 2 * lanes<T> && columns >= 4 * rows && product.b.column_stride != 1) {
    Matrix<T> start = product.start.transposed();
    if (start.data == nullptr) start = {};
    return gemm<T>({product.b.transposed(), product.a.transposed(), product.out.transposed(), start,
                    product.relu});
  }

  const Index work = rows * columns * product.a.columns;
  if (work < 2 * multiply_adds_worth_a_thread || available_threads() == 1) {
    return multiply_here(product);
  }
  // Threads share out the longer side, and each packs for itself, so that none waits for another.
  if (rows >= columns) {
    parallel_for(rows, round_up(1 + multiply_adds_worth_a_thread * rows / work, 6),
                 [&](Index begin, Index end) {
                   multiply_here(part_of(product, begin, 0, end - begin, columns));
                 });
  } else {
    parallel_for(columns, round_up(1 + multiply_adds_worth_a_thread * columns / work, 2 * lanes<T>),
                 [&](Index begin, Index end) {
                   multiply_here(part_of(product, 0, begin, rows, end - begin));
                 });
  }
}

template void gemm(const Product<float>&);
template void gemm(const Product<double>&);

void batched_gemm(const Tensor& a, const Tensor& b, const Tensor& out) {
  const Index work = out.size(-2) * out.size(-1) * a.size(-1);
  for_float(out.dtype(), [&]<class T> {
    parallel_for(matrix_count(out), 1 + multiply_adds_worth_a_thread / (work + 1),
                 [&](Index begin, Index end) {
                   for (Index i = begin; i < end; ++i) {
                     gemm<T>({matrix_of<T>(a, i), matrix_of<T>(b, i), matrix_of<T>(out, i)});
                   }
                 });
  });
}

}  // namespace heed::kernels
