#include "nn/linear.hpp"

#include <cmath>

#include "nn/detail/checks.hpp"
#include "nn/detail/forms.hpp"

namespace heed::nn {

Variable linear(const Variable& x, const Variable& weight, const Variable& bias) {
  detail::check_linear(x, weight, bias);
  // As [tokens, in], so that the weight's gradient is one product and not one a sentence.
  const Variable tokens = reshape(x, detail::as_rows(x.shape()));
  Variable y = matmul(tokens, transpose(weight));
  if (bias.defined()) y = y + bias;
  return reshape(y, detail::replace_last(x.shape(), 1, {weight.size(0)}));
}

Tensor xavier_uniform(Index out, Index in, Rng& rng, double gain) {
  const double bound = gain * std::sqrt(6.0 / (in + out));
  return (2 * rand({out, in}, rng) - 1) * bound;
}

Linear::Linear(Index in, Index out, Rng& rng, const LinearOptions& options)
    : Module(fmt::format("Linear({} → {})", detail::positive("Linear", "the input size", in),
                         detail::positive("Linear", "the output size", out))),
      weight_(register_weight_matrix("weight", xavier_uniform(out, in, rng, options.gain))) {
  if (options.bias) bias_ = register_parameter("bias", zeros({out}));
}

Variable Linear::operator()(const Variable& x, Context context) const {
  const Scope scope = enter();
  return forms::linear(x, weight_, bias_, context);
}

Variable Linear::with_relu(const Variable& x, Context context) const {
  const Scope scope = enter();
  return forms::linear_relu(x, weight_, bias_, context);
}

}  // namespace heed::nn
