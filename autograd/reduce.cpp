// Reductions and their derivatives. Backward, a sum becomes a broadcast, as a broadcast becomes a
// sum.
#include "autograd/ops.hpp"
#include "autograd/record.hpp"

namespace heed {
namespace {

/// The gradient goes to the element that was picked, and is shared equally in a tie.
/// `picked` still has the reduced axis.
Variable record_extreme(std::string_view name, const Variable& x, const Tensor& picked, int axis,
                        bool keepdim) {
  const auto derivative = [x = Saved(x), picked = Saved(picked), axis](const Tensor& grad) {
    const Tensor winners = (*x == *picked).to(grad.dtype());
    return reshape(grad, picked->shape()) * winners / sum(winners, axis, true);
  };
  return record(name, keepdim ? picked : squeeze(picked, axis), {{x, derivative}});
}

}  // namespace

Variable sum(const Variable& x) {
  const auto derivative = [shape = x.shape()](const Tensor& grad) {
    return broadcast_to(grad, shape);
  };
  return record("sum", sum(x.value()), {{x, derivative}});
}

Variable sum(const Variable& x, int axis, bool keepdim) {
  const auto derivative = [shape = x.shape(), axis, keepdim](const Tensor& grad) {
    return broadcast_to(keepdim ? grad : unsqueeze(grad, axis), shape);
  };
  return record("sum", sum(x.value(), axis, keepdim), {{x, derivative}});
}

Variable mean(const Variable& x) { return sum(x) / x.numel(); }

Variable mean(const Variable& x, int axis, bool keepdim) {
  const Variable total = sum(x, axis, keepdim);
  return total / x.size(axis);
}

Variable amax(const Variable& x) { return amax(reshape(x, {-1}), 0); }

Variable amax(const Variable& x, int axis, bool keepdim) {
  return record_extreme("amax", x, amax(x.value(), axis, true), axis, keepdim);
}

Variable amin(const Variable& x) { return amin(reshape(x, {-1}), 0); }

Variable amin(const Variable& x, int axis, bool keepdim) {
  return record_extreme("amin", x, amin(x.value(), axis, true), axis, keepdim);
}

/// d‖x‖ / dx = x / ‖x‖, taken as 0 at x = 0.
Variable norm(const Variable& x) {
  const Tensor length = norm(x.value());
  const auto derivative = [x = Saved(x), length = Saved(length)](const Tensor& grad) {
    return where(*length == 0, 0, grad * *x / *length);
  };
  return record("norm", length, {{x, derivative}});
}

}  // namespace heed
