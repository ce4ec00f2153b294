#include "optim/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "optim/detail/checks.hpp"

namespace heed::optim {
namespace {

/// The step that has the peak rate.
double peak_step(Index warmup) {
  detail::check_not_negative("schedule", "warmup", warmup);
  return std::max<Index>(warmup, 1);
}

/// A straight rise to `peak`, and from there peak · decay(step).
Schedule with_warmup(double peak, Index warmup, const std::function<double(double step)>& decay) {
  detail::check_not_negative("schedule", "the peak rate", peak);
  return [peak, top = peak_step(warmup), decay](Index step) {
    if (step < 1) throw Error("schedule: steps are counted from 1, but this is step {}", step);
    return peak * (step <= top ? step / top : decay(step));
  };
}

}  // namespace

Schedule inverse_sqrt_schedule(double peak, Index warmup) {
  const double top = peak_step(warmup);
  return with_warmup(peak, warmup, [top](double step) { return std::sqrt(top / step); });
}

Schedule paper_schedule(Index d_model, Index warmup) {
  if (d_model < 1) throw Error("schedule: d_model must be at least 1, but is {}", d_model);
  return inverse_sqrt_schedule(1 / std::sqrt(d_model * peak_step(warmup)), warmup);
}

Schedule linear_schedule(double peak, Index warmup, Index total_steps) {
  if (total_steps < 1) {
    throw Error("schedule: total_steps must be at least 1, but is {}", total_steps);
  }
  const double top = peak_step(warmup);
  const double end = total_steps + 1.0;
  return with_warmup(peak, warmup, [top, end](double step) {
    return step < end ? (end - step) / (end - top) : 0.0;
  });
}

}  // namespace heed::optim
