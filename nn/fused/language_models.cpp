// The fused forms that only language models use. The kernels' headers give the derivatives.
#include <cmath>
#include <vector>

#include "autograd/record.hpp"
#include "nn/detail/checks.hpp"
#include "nn/fused/fused.hpp"
#include "tensor/detail/checks.hpp"
#include "tensor/kernels/activations.hpp"
#include "tensor/kernels/rms_norm.hpp"
#include "tensor/kernels/rotary.hpp"

namespace heed::nn::fused {

Variable gelu_tanh(const Variable& x) {
  detail::require_float("gelu_tanh", x.value());
  return record(
      "gelu_tanh", kernels::gelu_tanh(x.value()),
      {{x, [x = Saved(x)](const Tensor& grad) { return kernels::gelu_tanh_backward(*x, grad); }}});
}

Variable swiglu(const Variable& gate, const Variable& up) {
  detail::check_swiglu(gate, up);
  return record("swiglu", kernels::swiglu(gate.value(), up.value()), {gate, up},
                [gate = Saved(gate), up = Saved(up)](const Tensor& grad) {
                  const auto grads = kernels::swiglu_backward(*gate, *up, grad);
                  return std::vector{grads.gate, grads.up};
                });
}

Variable rms_norm(const Variable& x, const Variable& weight, double eps) {
  detail::check_rms_norm(x, weight, eps);
  return record("rms_norm", kernels::rms_norm(x.value(), weight.value(), eps), {x, weight},
                [x = Saved(x), weight = Saved(weight), eps](const Tensor& grad) {
                  const auto grads = kernels::rms_norm_backward(*x, *weight, eps, grad);
                  return std::vector{grads.x, grads.weight};
                });
}

Variable rotate(const Variable& x, const Rotations& by) {
  detail::check_rotate(x, by.cos, by.sin);
  const auto derivative = [cos = Saved(by.cos), sin = Saved(by.sin)](const Tensor& grad) {
    return kernels::rotate_pairs(grad, *cos, *sin, true);
  };
  return record("rotate", kernels::rotate_pairs(x.value(), by.cos, by.sin, false),
                {{x, derivative}});
}

Variable grouped_query_attention(const Variable& query, const Variable& key, const Variable& value,
                                 const Mask& visible) {
  using detail::replace_last;
  const Index group = detail::checked_group_size(query, key, value);
  const double scale = 1 / std::sqrt(query.size(-1));
  if (group == 1) return attention(query, key, value, visible, scale);

  const Index n = query.size(-2);
  const Shape scores = replace_last(query.shape(), 1, {key.size(-2)});
  detail::check_mask("attention", visible, scores);
  // [..., heads, n, width] is viewed as [..., kv_heads, group, n, width], and the keys are
  // broadcast over each group. When decoding, n is 1: a group then makes the rows of one matrix, so
  // that its keys are read once.
  const auto in_groups = [&](const auto& x) {
    return reshape(
        x, replace_last(x.shape(), 3,
                        {key.size(-3), n == 1 ? 1 : group, n == 1 ? group : n, x.size(-1)}));
  };
  const Mask mask = visible.defined() ? in_groups(broadcast_to(visible, scores)) : visible;
  const Variable context =
      attention(in_groups(query), unsqueeze(key, -3), unsqueeze(value, -3), mask, scale);
  return reshape(context, replace_last(query.shape(), 1, {value.size(-1)}));
}

}  // namespace heed::nn::fused
