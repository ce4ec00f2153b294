// Matrix multiplication twice: as its definition, and then arranged for speed.
#include "tensor/kernels/gemm.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/parallel.hpp"
#include "base/processor.hpp"
#include "tensor/kernels/gemm_pack.hpp"
#include "tensor/kernels/gemm_tile.hpp"

namespace heed::kernels::cpu {

/// out(i, j) = Σₖ a(i, k) · b(k, j)
template <class T>
void plain_gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& out) {
  for (Index i = 0; i < out.rows; ++i) {
    for (Index j = 0; j < out.columns; ++j) {
      T sum = 0;
      for (Index k = 0; k < a.columns; ++k) sum = multiply_add(a(i, k), b(k, j), sum);
      out(i, j) = sum;
    }
  }
}

// The rest of this file computes the same sums in the same order, a tile of the output at a time
// (after Goto and van de Geijn 2008). It cuts the matrices so that what a tile reads is already
// near: a few rows of a in the first-level cache, and a block of b in the second.
namespace {

/// Of b: half the second-level cache of a typical processor with these vectors.
constexpr Index block_bytes = Index{vector_bytes} * 8 * 1024;
/// An a that must be packed is packed again for each strip of b, so its strips are wider.
constexpr Index block_bytes_for_packed_a = std::min<Index>(2 * block_bytes, Index{512} * 1024);
constexpr Index block_rows = 96;  // of a, packed at a time

/// Up to this size, as in a case worked on paper, the plain loop is as fast as a tile.
constexpr Index multiply_adds_for_plain_loop = 64;
constexpr Index multiply_adds_worth_a_thread = 1 << 17;
/// With no more rows of a than this, b is read too few times to repay packing it.
constexpr Index rows_not_worth_packing = 4 * tile_rows;
/// With no more rows than this, as in decoding, b is packed a panel at a time and used at once.
constexpr Index rows_for_single_panels = 2 * tile_rows;
/// Of a wide b that is read along its rows: as many as the processor can fetch ahead at once.
constexpr Index rows_read_together = 16;
/// Up to this many rows and columns, a matrix is taken to be in the cache already.
constexpr Index small_side = 64;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

template <class T>
Product<T> part_of(const Product<T>& whole, Index row, Index column, Index height, Index width) {
  return {.a = whole.a.row_range(row, height),
          .b = whole.b.column_range(column, std::min(width, whole.b.columns - column)),
          .out = whole.out.block(row, column, height, width),
          .start = whole.start.block(row, column, height, width),
          .relu = whole.relu};
}

/// A tile function for each size, since the last rows and columns may not fill the largest.
template <class T>
constexpr auto tile_functions = []<int... N>(std::integer_sequence<int, N...>) {
  return std::array{&multiply_tile<T, N / tile_vectors + 1, N % tile_vectors + 1>...};
}(std::make_integer_sequence<int, tile_rows * tile_vectors>());

template <class T>
[[gnu::noinline]] void multiply_edge(const Product<T>& tile) {
  const Index vectors = divide_up(tile.out.columns, lanes<T>);
  const auto multiply = tile_functions<T>[(tile.out.rows - 1) * tile_vectors + vectors - 1];
  if (tile.out.columns % lanes<T> == 0) return multiply(tile);

  // Rows that end inside a vector are computed in a spare tile, and copied.
  alignas(64) std::array<T, tile_rows * tile_width<T>> numbers{};
  const Matrix<T> spare = {numbers.data(), tile.out.rows, tile.out.columns, tile_width<T>, 1};
  for (Index i = 0; i < spare.rows && tile.start.data != nullptr; ++i) {
    std::copy_n(tile.start.row(i), spare.columns, spare.row(i));
  }
  multiply({tile.a, tile.b, spare, spare, tile.relu});
  for (Index i = 0; i < spare.rows; ++i) std::copy_n(spare.row(i), spare.columns, tile.out.row(i));
}

/// What the tiles after these will read and write.
template <class T>
struct Upcoming {
  Prefetcher<T> a;
  Prefetcher<T> b;
  Prefetcher<T> out;
};

/// The tiles that lie side by side in `rows`.
template <class T, int Rows>
[[gnu::flatten]] void multiply_rows(const Product<T>& rows, const Panels<T>& b,
                                    Upcoming<T>* upcoming) {
  for (Index j = 0; j < rows.out.columns; j += tile_width<T>) {
    if (upcoming != nullptr) {
      upcoming->a.step();
      upcoming->b.step();
      upcoming->out.step();
    }
    const auto tile = [&](Index width) {
      return Product<T>{rows.a, b.at_column(j), rows.out.column_range(j, width),
                        rows.start.column_range(j, width), rows.relu};
    };
    if (rows.out.columns - j < tile_width<T>) return multiply_edge(tile(rows.out.columns - j));
    multiply_tile<T, Rows, tile_vectors>(tile(tile_width<T>));
  }
}

template <class T>
constexpr auto row_functions = []<int... N>(std::integer_sequence<int, N...>) {
  return std::array{&multiply_rows<T, N + 1>...};
}(std::make_integer_sequence<int, tile_rows>());

template <class T>
bool must_pack_b(const Matrix<T>& b, Index rows_of_a) {
  const bool whole_vectors = b.column_stride == 1 && b.columns % lanes<T> == 0;
  const bool already_a_panel = b.row_stride <= tile_width<T>;
  return !whole_vectors || (!already_a_panel && rows_of_a > rows_not_worth_packing);
}

/// The tile can read a with any strides. But the columns of a transposed a lie far apart, and may
/// all fall on the same few sets of the cache.
template <class T>
bool should_pack_a(const Matrix<T>& a) {
  if (a.row_stride != 1 || a.column_stride <= small_side) return false;
  return a.columns > small_side || a.column_stride % small_side == 0;
}

/// When decoding, a weight comes from main memory, which is fastest when it is read in order.
template <class T>
bool should_read_along_rows(const Matrix<T>& b, Index rows_of_a) {
  return rows_of_a <= tile_rows && b.column_stride == 1 && b.columns >= 256;
}

/// The same goes for a cache of keys or values, which is a long series of short rows. Gives those
/// rows if b is such a matrix or its transpose, and otherwise none.
template <class T>
Matrix<T> cached_rows(const Matrix<T>& b, Index rows_of_a) {
  const Matrix<T> rows = b.column_stride == 1 ? b : b.transposed();
  const bool is_cache =
      rows.column_stride == 1 && rows.rows > block_depth && rows.columns <= 2 * small_side;
  return rows_of_a <= rows_for_single_panels && is_cache ? rows : Matrix<T>();
}

template <class T>
void multiply_block(const Product<T>& block) {
  multiply_panels(block,
                  must_pack_b(block.b, block.a.rows) ? pack_b(block.b) : unpacked_b(block.b));
}

template <class T>
void multiply_on_this_thread(const Product<T>& whole) {
  const Index rows = whole.out.rows;
  const Index columns = whole.out.columns;
  const Index depth = whole.a.columns;
  if (depth <= block_depth && columns <= small_side) return multiply_block(whole);

  const bool along_rows = should_read_along_rows(whole.b, rows);
  const Index step = std::clamp<Index>(depth, 1, along_rows ? rows_read_together : block_depth);
  const Matrix<T> cached = cached_rows(whole.b, rows);
  const bool deep_cache = cached.rows > 0 && whole.b.column_stride == 1;
  const Index bytes = should_pack_a(whole.a) ? block_bytes_for_packed_a : block_bytes;
  const Index widest = rows <= rows_for_single_panels && !along_rows && !deep_cache
                           ? tile_width<T>
                           : bytes / Index{sizeof(T)} / step;
  const Index width = round_up(divide_up(columns, divide_up(columns, widest)), tile_width<T>);
  for (Index j = 0; j < columns; j += width) {
    const Product<T> strip = part_of(whole, 0, j, rows, std::min(width, columns - j));
    for (Index k = 0; k == 0 || k < depth; k += step) {
      const Index count = std::min(step, depth - k);
      if (const Index first = deep_cache ? k : j; first % block_depth == 0) {
        read_into_cache(rows_from(cached, first, block_depth));
      }
      multiply_block<T>({.a = strip.a.column_range(k, count),
                         .b = strip.b.row_range(k, count),
                         .out = strip.out,
                         .start = k == 0 ? strip.start : strip.out,
                         .relu = whole.relu && k + count == depth});
    }
  }
}

}  // namespace

template <class T>
void multiply_panels(const Product<T>& block, const Panels<T>& b, const Matrix<T>& next_b) {
  const Matrix<T>& a = block.a;
  const Index tiles = divide_up(block.out.columns, tile_width<T>);  // side by side
  const bool packs_a = should_pack_a(a);
  const bool is_large = a.rows > small_side && std::max(a.columns, block.out.columns) > small_side;

  std::optional<Upcoming<T>> upcoming;
  if (is_large || next_b.data != nullptr) {
    upcoming.emplace().b = {next_b, tiles * divide_up(a.rows, tile_rows)};
  }
  T* packed = nullptr;
  for (Index i = 0; i < a.rows; i += tile_rows) {
    const Index height = std::min<Index>(tile_rows, a.rows - i);
    if (packs_a && i % block_rows == 0) packed = pack_a(rows_from(a, i, block_rows));
    if (upcoming && is_large) {
      if (a.column_stride == 1) upcoming->a = {rows_from(a, i + tile_rows, tile_rows), tiles};
      upcoming->out = {rows_from(block.out, i + tile_rows, tile_rows), tiles};
    }
    row_functions<T>[height - 1](
        {.a = packs_a ? a_panel(packed, i % block_rows, height, a.columns) : a.row_range(i, height),
         .out = block.out.row_range(i, height),
         .start = block.start.row_range(i, height),
         .relu = block.relu},
        b, upcoming ? &*upcoming : nullptr);
  }
}

template void multiply_panels(const Product<float>&, const Panels<float>&, const Matrix<float>&);

template <class T>
void gemm(const Product<T>& product) {
  const Index rows = product.out.rows;
  const Index columns = product.out.columns;
  if (rows == 0 || columns == 0) return;
  const Index work = (rows + tile_rows) * columns * product.a.columns;  // packing b counts too
  if (work < 2 * multiply_adds_worth_a_thread || base::available_threads() == 1) {
    const base::FloatMode mode;  // as inside parallel_for
    return multiply_on_this_thread(product);
  }
  // Threads share out the longer side, and each packs for itself, so that none waits for another.
  const bool by_rows = rows >= columns;
  const Index side = by_rows ? rows : columns;
  const Index grain =
      round_up(multiply_adds_worth_a_thread * side / work + 1, by_rows ? tile_rows : tile_width<T>);
  const auto multiply = [&](Index begin, Index end) {
    multiply_on_this_thread(by_rows ? part_of(product, begin, 0, end - begin, columns)
                                    : part_of(product, 0, begin, rows, end - begin));
  };
  base::parallel_for(side, grain, multiply,
                     base::threads_worth(work / multiply_adds_worth_a_thread));
}

template void gemm(const Product<float>&);
template void gemm(const Product<double>&);

void batched_gemm(const Tensor& a, const Tensor& b, const Tensor& out, bool always_plain) {
  const Index work = out.size(-2) * out.size(-1) * a.size(-1);
  const bool plain = always_plain || work <= multiply_adds_for_plain_loop;
  for_float(out.dtype(), [&]<class T> {
    base::parallel_for(matrix_count(out), 1 + multiply_adds_worth_a_thread / (work + 1),
                       [&](Index begin, Index end) {
                         for (Index i = begin; i < end; ++i) {
                           const Product<T> each{matrix_of<T>(a, i), matrix_of<T>(b, i),
                                                 matrix_of<T>(out, i)};
                           plain ? plain_gemm(each.a, each.b, each.out) : gemm(each);
                         }
                       });
  });
}

}  // namespace heed::kernels::cpu
