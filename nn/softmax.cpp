#include "nn/softmax.hpp"

#include <limits>

#include "nn/detail/checks.hpp"

namespace heed::nn {
namespace {

/// Softmax is unchanged when one number is subtracted from every score. Subtracting the largest
/// keeps exp from overflowing, and as it changes nothing, it needs no gradient.
Variable shifted(const Variable& x, int axis) {
  return x.numel() == 0 ? x : x - amax(x.value(), axis, true);
}

}  // namespace

Variable softmax(const Variable& x, int axis) {
  const Variable powers = exp(shifted(x, axis));
  return powers / sum(powers, axis, true);
}

Variable log_softmax(const Variable& x, int axis) {
  const Variable z = shifted(x, axis);
  return z - log(sum(exp(z), axis, true));
}

Variable masked_softmax(const Variable& scores, const Mask& visible) {
  if (!visible.defined()) return softmax(scores);
  detail::check_mask("masked_softmax", visible, scores.shape());
  // exp of this is exactly 0. Unlike −∞, it gives no NaN in a row with nothing visible.
  constexpr double hidden = std::numeric_limits<float>::lowest() / 2;
  return where(visible, softmax(where(visible, scores, hidden)), 0);
}

}  // namespace heed::nn
