#include "optim/trainer.hpp"

#include <cmath>
#include <string>
#include <utility>

#include "autograd/modes.hpp"
#include "optim/clip.hpp"
#include "optim/detail/checks.hpp"
#include "tensor/create.hpp"

namespace heed::optim {
namespace {

constexpr std::string_view optimizer_prefix = "optimizer.";

}  // namespace

Trainer::Trainer(Optimizer& optimizer, TrainerOptions options)
    : optimizer_(optimizer), options_(std::move(options)) {
  detail::check_not_negative("Trainer", "clip_norm", options_.clip_norm);
}

StepResult Trainer::step(const LossFunction& loss, Index tokens) {
  detail::check_not_negative("Trainer", "tokens", tokens);
  if (options_.schedule) optimizer_.set_lr(options_.schedule(steps_ + 1));
  StepResult result{.step = steps_ + 1, .loss = forward_and_backward(loss), .lr = optimizer_.lr()};

  // One NaN anywhere makes the norm NaN, so the pass that clipping needs also checks every
  // gradient.
  result.grad_norm = options_.clip_norm > 0
                         ? clip_grad_norm(optimizer_.parameters(), options_.clip_norm)
                         : grad_norm(optimizer_.parameters());
  if (!std::isfinite(result.loss) || !std::isfinite(result.grad_norm)) report_anomaly(loss, result);

  optimizer_.step();
  ++steps_;
  recent_.add(result.loss, tokens);
  return result;
}

double Trainer::forward_and_backward(const LossFunction& loss) const {
  // A step's dropout depends on the seed and the step alone, so it can be run again or resumed.
  Rng dropout = Rng(options_.seed).fork(steps_ + 1);
  optimizer_.zero_grad();
  const Variable value = loss({.dropout = &dropout});
  value.backward();
  return value.item();
}

/// Checking every operation is slow, so only a step that has gone wrong is run that way.
void Trainer::report_anomaly(const LossFunction& loss, const StepResult& result) const {
  std::string cause = "no single operation overflowed";
  try {
    const DetectAnomaly detect;
    forward_and_backward(loss);
  } catch (const Error& error) {
    cause = error.what();
  }
  optimizer_.zero_grad();
  throw Error(
      "the {} is not finite at step {}, so the weights were left as they were. A learning rate "
      "that is too high is the usual reason (it is {:.3g}).\n{}",
      std::isfinite(result.loss) ? "gradient" : "loss", result.step, result.lr, cause);
}

double Trainer::take_mean_loss() { return std::exchange(recent_, {}).value(); }

NamedTensors Trainer::state_dict() const {
  NamedTensors state{{"steps", full({}, steps_, DType::float64)},
                     {"loss_sum", full({}, recent_.sum, DType::float64)},
                     {"loss_tokens", full({}, recent_.tokens, DType::float64)}};
  for (const auto& [name, tensor] : optimizer_.state_dict()) {
    state[std::string(optimizer_prefix) + name] = tensor;
  }
  return state;
}

void Trainer::load_state_dict(const NamedTensors& state) {
  detail::check_same_layout("the trainer's state", state, state_dict());
  const double steps = state.at("steps").item();
  if (std::isnan(steps) || steps < 0 || steps > 1e15) {
    throw Error("the trainer's state: {} is not a number of steps", steps);
  }
  NamedTensors optimizer_state;
  for (const auto& [name, tensor] : state) {
    if (name.starts_with(optimizer_prefix)) {
      optimizer_state[name.substr(optimizer_prefix.size())] = tensor;
    }
  }
  optimizer_.load_state_dict(optimizer_state);
  steps_ = static_cast<Index>(steps);
  recent_ = {.sum = state.at("loss_sum").item(), .tokens = state.at("loss_tokens").item()};
}

}  // namespace heed::optim
