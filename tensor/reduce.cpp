#include "tensor/reduce.hpp"

#include "tensor/detail/checks.hpp"
#include "tensor/elementwise.hpp"
#include "tensor/indexing.hpp"
#include "tensor/kernels/reduce.hpp"
#include "tensor/views.hpp"

namespace heed {
namespace {

using kernels::Reduce;

Tensor flat(std::string_view name, const Tensor& x) {
  detail::require_defined(name, x);
  return reshape(x, {-1});
}

void require_elements(std::string_view name, const Tensor& x, int axis) {
  if (x.size(detail::checked_axis(name, x, axis)) == 0) {
    throw Error("{}: axis {} of {} has no elements to choose from", name, axis, x.shape());
  }
}

Tensor reduce(std::string_view name, Reduce op, const Tensor& x, int axis, bool keepdim) {
  detail::require_number(name, x);
  if (op == Reduce::max || op == Reduce::min) require_elements(name, x, axis);
  const Tensor out = kernels::reduce(op, x.contiguous(), detail::checked_axis(name, x, axis));
  return (keepdim ? out : squeeze(out, axis)).to(x.dtype());
}

}  // namespace

Tensor sum(const Tensor& x, int axis, bool keepdim) {
  return reduce("sum", Reduce::sum, x.dtype() == DType::boolean ? x.to(DType::int32) : x, axis,
                keepdim);
}

Tensor mean(const Tensor& x, int axis, bool keepdim) {
  detail::require_float("mean", x);
  return reduce("mean", Reduce::sum, x, axis, keepdim) / x.size(axis);
}

Tensor amax(const Tensor& x, int axis, bool keepdim) {
  return reduce("amax", Reduce::max, x, axis, keepdim);
}

Tensor amin(const Tensor& x, int axis, bool keepdim) {
  return reduce("amin", Reduce::min, x, axis, keepdim);
}

Tensor sum(const Tensor& x) { return sum(flat("sum", x), 0); }
Tensor mean(const Tensor& x) { return mean(flat("mean", x), 0); }
Tensor amax(const Tensor& x) { return amax(flat("amax", x), 0); }
Tensor amin(const Tensor& x) { return amin(flat("amin", x), 0); }

Tensor argmax(const Tensor& x, int axis, bool keepdim) {
  detail::require_number("argmax", x);
  require_elements("argmax", x, axis);
  const Tensor best = topk(x, 1, axis).indices;
  return keepdim ? best : squeeze(best, axis);
}

Tensor norm(const Tensor& x) {
  detail::require_float("norm", x);
  // The sum stays in float64: in float32 the square of a norm beyond 1e±19 would be lost.
  const Tensor squares = kernels::reduce(Reduce::sum_of_squares, flat("norm", x).contiguous(), 0);
  return squeeze(sqrt(squares), 0).to(x.dtype());
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  detail::require_defined("sum_to", x);
  if (!detail::broadcasts_to(shape, x.shape())) {
    throw Error("sum_to: {} is not a broadcast of {}", x.shape(), shape);
  }
  Tensor total = x;
  while (total.dim() > std::ssize(shape)) total = sum(total, 0);
  for (int axis = 0; axis < total.dim(); ++axis) {
    if (total.size(axis) != shape[axis]) total = sum(total, axis, true);
  }
  return total;
}

bool any(const Tensor& condition) {
  detail::require_dtype("any", "the condition", condition, DType::boolean);
  return sum(condition).item() > 0;
}

bool all(const Tensor& condition) {
  detail::require_dtype("all", "the condition", condition, DType::boolean);
  return !any(!condition);
}

bool equal(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() && all(a == b);
}

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol) {
  const Tensor x = a.to(DType::float64);
  const Tensor y = b.to(DType::float64);
  if (x.shape() != y.shape()) return false;
  return all((x == y) | (isfinite(y) & (abs(x - y) <= atol + rtol * abs(y))));
}

}  // namespace heed
