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

/// −t log σ(x) − (1 − t) log(1 − σ(x)), in nats, for a yes-or-no question at each element. The
/// logits x and the targets t have one shape. A target is 0 or 1, in any dtype, or a probability
/// between.
Variable binary_cross_entropy_with_logits(const Variable& logits, const Tensor& targets,
                                          Reduction reduction = Reduction::mean);

/// The mean of (prediction − target)². The shapes must be equal.
Variable mse_loss(const Variable& prediction, const Variable& target);

}  // namespace heed::nn
