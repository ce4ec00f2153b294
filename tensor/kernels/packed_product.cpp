// x Wᵀ for a packed weight: how the work is cut into the tiles of packed_tile.hpp, or those of
// gemm.
#include <bit>

#include "base/parallel.hpp"
#include "tensor/kernels/gemm_pack.hpp"
#include "tensor/kernels/packed_tile.hpp"
#include "tensor/kernels/packed_weight.hpp"

namespace heed::kernels::cpu {
namespace {

/// Each vector becomes two, apart from those of int8's scales.
Matrix<Words> widen(const Matrix<Words>& panels, WeightFormat format) {
  thread_local Scratch scratch;
  const Index stride = 2 * panels.columns + 2;  // no power of two, which would crowd the cache
  Words* const wide = scratch.get<Words>(panels.rows * stride);
  for (Index j = 0; j < panels.rows; ++j) {
    const Words* from = panels.row(j);
    const Words* const end = from + panels.columns;
    Words* to = wide + j * stride;
    for (; format == WeightFormat::bfloat16 && from < end; ++from) {
      for (const int part : {0, 1}) *to++ = reinterpret_cast<Words>(bfloat16_of(*from, part));
    }
    for (; from < end; from += int8_block_vectors) {
      *to++ = from[0];
      for (Index n = 1; n < int8_block_vectors; ++n) {
        for (const int part : {0, 1}) *to++ = reinterpret_cast<Words>(int8_pair_of(from[n], part));
      }
    }
  }
  return {wide, panels.rows, stride, stride, 1};
}

/// The scale is NaN if the row holds NaN or infinity.
void round_row(const float* row, const Matrix<float> statistics, std::int16_t* __restrict integers,
               float* terms) {
  const Index count = statistics.columns;
  const float* deviations = statistics.row(1);
  Floats with_means{};
  Floats largest{};
  Floats zero_or_nan{};
  for_each_vector<float>(count, [&](auto at) {
    with_means = multiply_add(at.load(row), at.load(statistics.row(0)), with_means);
    const Floats numbers = at.load(row) * at.load(deviations);
    largest = larger(largest, larger(numbers, -numbers));
    zero_or_nan += numbers * 0;
  });
  const float scale = max_of_lanes(largest) / 32767 + sum_of_lanes(zero_or_nan);
  const float inverse = scale > 0 ? 1 / scale : 0;
  for (Index k = 0; k < count; ++k) {
    const float rounded = row[k] * deviations[k] * inverse + integer_rounder;
    integers[k] = static_cast<std::int16_t>(std::bit_cast<std::uint32_t>(rounded));
  }
  terms[0] = sum_of_lanes(with_means);
  terms[1] = scale;
}

IntegerRows round_rows(const Matrix<float>& x, const Matrix<float>& statistics) {
  thread_local Scratch for_integers;
  thread_local Scratch for_terms;
  const Index depth = stored_depth(WeightFormat::int8, x.columns);
  const IntegerRows rounded = {
      {for_integers.get<std::int16_t>(x.rows * depth), x.rows, depth, depth, 1},
      {for_terms.get<float>(x.rows * 2), x.rows, 2, 2, 1}};
  base::parallel_for(x.rows, 1 + 16384 / depth, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      round_row(x.row(i), statistics, rounded.integers.row(i), rounded.terms.row(i));
      std::fill(rounded.integers.row(i) + x.columns, rounded.integers.row(i) + depth, 0);
    }
  });
  return rounded;
}

/// Memory is fastest when a thread reads several long runs at once. So a tile takes a panel from
/// each quarter of the weight, and the next tile takes the panels that follow those.
void multiply_few_rows(const Product<float>& product, const IntegerRows& rounded,
                       const Matrix<Words>& panels, WeightFormat format) {
  const Index quarter = panels.rows / panels_at_once;
  PackedTile tile = {product,
                     rounded,
                     {panels.data, panels_at_once, panels.columns, quarter * panels.row_stride},
                     0,
                     quarter * panel_rows};
  for (Index n = 0; n < quarter; ++n) {
    tile.panels.data = panels.row(n);
    tile.column = n * panel_rows;
    if (product.a.rows == 1) {
      multiply_narrow_tile<1>(tile, format);
    } else {
      multiply_narrow_tile<few_rows>(tile, format);
    }
  }
}

/// A few panels stay in the cache while all rows of x pass them. Meanwhile the next are fetched.
void multiply_many_integers(const Product<float>& product, const IntegerRows& rounded,
                            const Matrix<Words>& panels) {
  PackedTile tile = {.product = product, .spacing = panel_rows};
  for (Index first = 0; first < panels.rows; first += panels_at_once) {
    tile.panels = widen(panels.row_range(first, panels_at_once), WeightFormat::int8);
    tile.column = first * panel_rows;
    Prefetcher<Words> next(rows_from(panels, first + panels_at_once, panels_at_once),
                           product.a.rows / tile_rows + 1);
    for (Index row = 0; row < product.a.rows; row += tile_rows) {
      const Index height = std::min<Index>(tile_rows, product.a.rows - row);
      tile.product.out = product.out.row_range(row, height);
      tile.product.start = product.start.row_range(row, height);
      tile.rounded = {rounded.integers.row_range(row, height),
                      rounded.terms.row_range(row, height)};
      next.step();
      widened_tiles[height - 1](tile);
    }
  }
}

Matrix<float> as_floats(const Matrix<Words>& panels) {
  return {reinterpret_cast<float*>(panels.data), panels.rows, panels.columns * panel_rows,
          panels.row_stride * panel_rows};
}

/// The panels are gemm's, so its blocks can read them, once they are float32.
void multiply_many_floats(const Product<float>& product, const Matrix<Words>& panels,
                          WeightFormat format) {
  constexpr Index panels_in_block = 16;
  const Index depth = product.a.columns;
  // Equal steps of about block_depth. They are even, since a lane of bfloat16 holds two numbers.
  const Index steps = std::max<Index>((depth + block_depth / 2) / block_depth, 1);
  const Index step = round_up((depth + steps - 1) / steps, 2);
  const auto block_at = [&](Index panel, Index k) {
    if (panel >= panels.rows) return Matrix<Words>();
    return panels.block(panel, vectors_in_panel(format, k),
                        std::min(panels_in_block, panels.rows - panel),
                        vectors_in_panel(format, std::min(step, depth - k)));
  };
  for (Index j = 0; j < product.out.columns; j += panels_in_block * panel_rows) {
    const Index width = std::min(panels_in_block * panel_rows, product.out.columns - j);
    const Matrix<float> out = product.out.column_range(j, width);
    for (Index k = 0; k < depth; k += step) {
      const Index count = std::min(step, depth - k);
      const Matrix<Words> stored = block_at(j / panel_rows, k);
      const Matrix<Words> b = format == WeightFormat::float32 ? stored : widen(stored, format);
      const Matrix<Words> next = k + step < depth ? block_at(j / panel_rows, k + step)
                                                  : block_at(j / panel_rows + panels_in_block, 0);
      const Matrix<float> floats = as_floats(b);
      multiply_panels<float>({.a = product.a.column_range(k, count),
                              .out = out,
                              .start = k == 0 ? product.start.column_range(j, width) : out,
                              .relu = product.relu && k + count == depth},
                             {.data = floats.data,
                              .depth = count,
                              .row_stride = panel_rows,
                              .column_stride = floats.row_stride / panel_rows,
                              .vector_stride = floats.row_stride},
                             as_floats(next));
    }
  }
}

void multiply_by_packed(const Product<float>& product, const detail::PackedWeight& weight) {
  const Index rows = product.a.rows;
  if (rows == 0) return;
  const bool integers = weight.format == WeightFormat::int8;
  const IntegerRows rounded =
      integers ? round_rows(product.a, matrix_of<float>(weight.columns)) : IntegerRows();
  const Shape& shape = weight.panels.shape();
  const Matrix<Words> panels = {reinterpret_cast<Words*>(data<float>(weight.panels)), shape[0],
                                shape[1], shape[1], 1};
  // Reading the weight costs about as much as eight rows.
  const Index work = (rows + 8) * product.a.columns * panel_rows * panels_at_once;
  const Index grain = panels_at_once * (1 + (1 << 18) / (work + 1));
  const auto multiply = [&](Index begin, Index end) {
    const Index first = begin * panel_rows;
    const Index width = std::min(end * panel_rows, product.out.columns) - first;
    const Product<float> part = {.a = product.a,
                                 .out = product.out.column_range(first, width),
                                 .start = product.start.column_range(first, width),
                                 .relu = product.relu};
    const Matrix<Words> own = panels.row_range(begin, end - begin);
    if (rows <= few_rows) return multiply_few_rows(part, rounded, own, weight.format);
    if (integers) return multiply_many_integers(part, rounded, own);
    multiply_many_floats(part, own, weight.format);
  };
  const Index grains_of_work = 1 + work * panels.rows / panels_at_once / (1 << 18);
  base::parallel_for(panels.rows, grain, multiply, base::threads_worth(grains_of_work));
}

template <class T>
void multiply_by_floats(Product<T> product, const Tensor& weight) {
  product.b = matrix_of<T>(weight).transposed();
  gemm(product);
}

}  // namespace

void multiply_by_weight(const Product<float>& product, const Tensor& weight) {
  if (const auto packed = packed_form(weight)) return multiply_by_packed(product, *packed);
  multiply_by_floats(product, weight);
}

void multiply_by_weight(const Product<double>& product, const Tensor& weight) {
  multiply_by_floats(product, weight);
}

}  // namespace heed::kernels::cpu
