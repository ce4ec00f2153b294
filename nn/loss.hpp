// Losses: one number for how wrong a prediction is.
#pragma once

#include "autograd/ops.hpp"

namespace heed::nn {

enum class Reduction { mean, sum, none };

struct CrossEntropyOptions {
  /// Targets with this id, such as padding, add no loss and do not count towards the mean.
  int ignore_index = -100;
  /// The share ε of the target's probability that is spread evenly over all classes.
  double label_smoothing = 0;
  Reduction reduction = Reduction::mean;
};

/// −log softmax(logits)[target], in nats, for logits [..., classes] and int32 targets [...].
/// The mean over no targets at all is 0.
Variable cross_entropy(const Variable& logits, const Tensor& targets,
                       const CrossEntropyOptions& options = {});

/// The mean of (prediction − target)². The shapes must be equal.
Variable mse_loss(const Variable& prediction, const Variable& target);

}  // namespace heed::nn
