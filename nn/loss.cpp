#include "nn/loss.hpp"

#include <algorithm>

#include "nn/detail/checks.hpp"
#include "nn/softmax.hpp"

namespace heed::nn {

Variable cross_entropy(const Variable& logits, const Tensor& targets,
                       const CrossEntropyOptions& options) {
  detail::check_cross_entropy(logits, logits.dim() > 0 ? logits.size(-1) : 0, targets, options);
  const Tensor counted = targets != options.ignore_index;
  const Variable log_p = log_softmax(logits);

  Variable losses = -squeeze(gather(log_p, -1, unsqueeze(where(counted, targets, 0), -1)), -1);
  if (const double epsilon = options.label_smoothing; epsilon > 0) {
    losses = (1 - epsilon) * losses - epsilon * mean(log_p, -1);
  }
  losses = where(counted, losses, 0);

  if (options.reduction == Reduction::none) return losses;
  if (options.reduction == Reduction::sum) return sum(losses);
  return sum(losses) / std::max(sum(counted).item(), 1.0);
}

Variable mse_loss(const Variable& prediction, const Variable& target) {
  if (prediction.shape() != target.shape()) {  // [n, 1] against [n] would broadcast to [n, n]
    throw Error("mse_loss: the prediction is {} but the target is {}; reshape one to match",
                prediction.shape(), target.shape());
  }
  return mean(pow(prediction - target, 2));
}

}  // namespace heed::nn
