#include "tensor/kernels/attention.hpp"

#include "tensor/kernels/gemm.hpp"
#include "tensor/kernels/parallel.hpp"
#include "tensor/kernels/scratch.hpp"
#include "tensor/kernels/softmax_row.hpp"
#include "tensor/views.hpp"

namespace heed::kernels {
namespace {

constexpr Index queries_at_once = 48;

/// A tensor [..., heads, length, width] that lies in memory as [..., length, heads, width], so that
/// joining its heads is a view and not a copy.
Tensor empty_heads(Shape shape, DType dtype) {
  if (shape.size() < 3) return empty(shape, dtype);
  std::swap(shape[shape.size() - 3], shape[shape.size() - 2]);
  return transpose(empty(shape, dtype), -3, -2);
}

/// One head of one sentence.
template <class T>
struct Head {
  Head(const AttentionInputs& in, Index number)
      : query(matrix_of<T>(in.query, number)),
        key(matrix_of<T>(in.key, number)),
        value(matrix_of<T>(in.value, number)),
        visible(matrix_of<Bool>(in.visible, number)),
        scale(in.scale) {}

  /// Room for a number for each of `count` queries and each key. Rows are whole vectors long.
  Matrix<T> table(Scratch& scratch, Index count) const {
    const Index stride = round_up(key.rows, lanes<T>);
    return {scratch.get<T>(count * stride), count, key.rows, stride, 1};
  }

  /// P for `count` queries from `first`, with zeros to the end of each row.
  Matrix<T> weights(Index first, Index count) const {
    thread_local Scratch scratch;
    const Matrix<T> p = table(scratch, count);
    gemm<T>({query.row_range(first, count), key.transposed(), p});
    for (Index i = 0; i < count; ++i) {
      T* row = p.row(i);
      for (Index j = 0; j < p.columns; ++j) {
        const bool seen = visible.data == nullptr || visible(first + i, j);
        row[j] = seen ? row[j] * scale : -infinity<T>;
      }
      std::fill(row + p.columns, row + p.row_stride, -infinity<T>);
    }
    for (Index i = 0; i < count; ++i) softmax_row(p.row(i), p.row_stride, p.row(i));
    return p;
  }

  /// dS, given P and dO.
  Matrix<T> score_gradients(const Matrix<T>& p, const Matrix<T>& grad) const {
    thread_local Scratch scratch;
    const Matrix<T> ds = table(scratch, p.rows);
    std::fill_n(ds.data, ds.rows * ds.row_stride, 0);
    gemm<T>({grad, value.transposed(), ds});
    for (Index i = 0; i < p.rows; ++i) {
      const T* weights = p.row(i);
      T* row = ds.row(i);
      Vector<T> products{};
      for (Index j = 0; j < p.row_stride; j += lanes<T>)
        products += load(weights + j) * load(row + j);
      const T expected = sum_of_lanes(products);
      for (Index j = 0; j < p.row_stride; j += lanes<T>) {
        store(row + j, scale * load(weights + j) * (load(row + j) - expected));
      }
    }
    return ds;
  }

  Matrix<T> query;
  Matrix<T> key;
  Matrix<T> value;
  Matrix<Bool> visible;
  T scale;
};

/// Calls body(head, its number, first query, count of queries) until all are covered.
template <class T, class Body>
void for_each_block(const AttentionInputs& in, const Body& body) {
  const Index queries = in.query.size(-2);
  const Index work = 2048 + queries * in.key.size(-2) * in.key.size(-1);
  parallel_for(matrix_count(in.query), 1 + 16384 / work, [&](Index begin, Index end) {
    for (Index number = begin; number < end; ++number) {
      const Head<T> head(in, number);
      for (Index first = 0; first == 0 || first < queries; first += queries_at_once) {
        body(head, number, first, std::min(queries_at_once, queries - first));
      }
    }
  });
}

}  // namespace

Tensor attention(const AttentionInputs& in) {
  Shape shape = in.query.shape();
  shape.back() = in.value.size(-1);
  Tensor out = empty_heads(shape, in.query.dtype());
  for_float(out.dtype(), [&]<class T> {
    for_each_block<T>(in, [&](const Head<T>& head, Index number, Index first, Index count) {
      gemm<T>({head.weights(first, count), head.value,
               matrix_of<T>(out, number).row_range(first, count)});
    });
  });
  return out;
}

AttentionGradients attention_backward(const AttentionInputs& in, const Tensor& grad) {
  AttentionGradients out{empty_heads(in.query.shape(), grad.dtype()),
                         empty_heads(in.key.shape(), grad.dtype()),
                         empty_heads(in.value.shape(), grad.dtype())};
  for_float(grad.dtype(), [&]<class T> {
    for_each_block<T>(in, [&](const Head<T>& head, Index number, Index first, Index count) {
      const Matrix<T> d_out = matrix_of<T>(grad, number).row_range(first, count);
      const Matrix<T> d_key = matrix_of<T>(out.key, number);
      const Matrix<T> d_value = matrix_of<T>(out.value, number);
      const Matrix<T> p = head.weights(first, count);
      const Matrix<T> ds = head.score_gradients(p, d_out);
      const Matrix<T> zero;  // the first block sets dK and dV, and later ones add to them
      gemm<T>({ds, head.key, matrix_of<T>(out.query, number).row_range(first, count)});
      gemm<T>(
          {ds.transposed(), head.query.row_range(first, count), d_key, first == 0 ? zero : d_key});
      gemm<T>({p.transposed(), d_out, d_value, first == 0 ? zero : d_value});
    });
  });
  return out;
}

}  // namespace heed::kernels
