#include "tensor/indexing.hpp"

#include "tensor/detail/checks.hpp"
#include "tensor/kernels/elementwise.hpp"
#include "tensor/kernels/indexing.hpp"
#include "tensor/kernels/storage.hpp"
#include "tensor/views.hpp"

namespace heed {
namespace {

using detail::checked_axis;

Shape with_size(Shape shape, int axis, Index size) {
  shape[axis] = size;
  return shape;
}

bool differs_only_along(int axis, const Tensor& a, const Tensor& b) {
  return a.dim() == b.dim() && a.shape() == with_size(b.shape(), axis, a.size(axis));
}

/// The shape of the slices that `index` lists.
Shape selected_shape(std::string_view op, const Tensor& x, int axis, const Tensor& index) {
  detail::require_indices(op, "index", index, x.size(axis));
  if (index.dim() != 1) throw Error("{}: the index must have one axis, not {}", op, index.shape());
  return with_size(x.shape(), axis, index.numel());
}

/// The shape of the elements that `index` points to.
Shape gathered_shape(std::string_view op, const Tensor& x, int axis, const Tensor& index) {
  detail::require_indices(op, "index", index, x.size(axis));
  if (!differs_only_along(axis, x, index)) {
    throw Error("{}: the index {} must match {} on every axis but {}", op, index.shape(), x.shape(),
                axis);
  }
  return index.shape();
}

void require_source(std::string_view op, const Tensor& x, const Tensor& source,
                    const Shape& shape) {
  detail::require_float(op, x);
  detail::require_same_dtype(op, x, source);
  if (source.shape() != shape) {
    throw Error("{}: the source is {}, but this index needs {}", op, source.shape(), shape);
  }
}

}  // namespace

Tensor cat(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) throw Error("cat: got no tensors");
  const Tensor& first = parts.front();
  axis = checked_axis("cat", first, axis);
  Index total = 0;
  for (const Tensor& part : parts) {
    detail::require_same_dtype("cat", first, part);
    if (!differs_only_along(axis, first, part)) {
      throw Error("cat: {} and {} must match on every axis but {}", first.shape(), part.shape(),
                  axis);
    }
    total += part.size(axis);
  }
  Tensor out = kernels::empty(with_size(first.shape(), axis, total), first.dtype());
  Index start = 0;
  for (const Tensor& part : parts) {
    kernels::convert(part, slice(out, axis, start, start + part.size(axis)));
    start += part.size(axis);
  }
  return out;
}

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) throw Error("stack: got no tensors");
  std::vector<Tensor> slices;
  for (const Tensor& part : parts) {
    if (part.shape() != parts.front().shape()) {
      throw Error("stack: the shapes {} and {} differ", parts.front().shape(), part.shape());
    }
    slices.push_back(unsqueeze(part, checked_axis("stack", part, axis, 1)));
  }
  return cat(slices, axis);
}

Tensor index_select(const Tensor& x, int axis, const Tensor& index) {
  axis = checked_axis("index_select", x, axis);
  Tensor out = kernels::empty(selected_shape("index_select", x, axis, index), x.dtype());
  kernels::index_select(x.contiguous(), axis, index.contiguous(), out);
  return out;
}

Tensor index_add(const Tensor& x, int axis, const Tensor& index, const Tensor& source) {
  axis = checked_axis("index_add", x, axis);
  require_source("index_add", x, source, selected_shape("index_add", x, axis, index));
  Tensor out = x.clone();
  kernels::index_add(source.contiguous(), axis, index.contiguous(), out);
  return out;
}

Tensor gather(const Tensor& x, int axis, const Tensor& index) {
  axis = checked_axis("gather", x, axis);
  Tensor out = kernels::empty(gathered_shape("gather", x, axis, index), x.dtype());
  kernels::gather(x.contiguous(), axis, index.contiguous(), out);
  return out;
}

Tensor scatter_add(const Tensor& x, int axis, const Tensor& index, const Tensor& source) {
  axis = checked_axis("scatter_add", x, axis);
  require_source("scatter_add", x, source, gathered_shape("scatter_add", x, axis, index));
  Tensor out = x.clone();
  kernels::scatter_add(source.contiguous(), axis, index.contiguous(), out);
  return out;
}

TopK topk(const Tensor& x, Index k, int axis) {
  detail::require_number("topk", x);
  axis = checked_axis("topk", x, axis);
  if (k < 0 || k > x.size(axis)) {
    throw Error("topk: cannot take {} elements from axis {} of {}", k, axis, x.shape());
  }
  const Tensor rows = transpose(x, axis, -1).contiguous();
  const Tensor indices = kernels::empty(with_size(rows.shape(), x.dim() - 1, k), DType::int32);
  kernels::top_positions(rows, indices);
  return {.values = transpose(gather(rows, -1, indices), axis, -1),
          .indices = transpose(indices, axis, -1)};
}

}  // namespace heed
