#include "base/shares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::base {

const std::vector<Index>& Shares::cut(Index count, Index grain, int threads) {
  if (std::ssize(speeds_) < threads) speeds_.resize(threads, 1);
  const double total = std::accumulate(speeds_.begin(), speeds_.begin() + threads, 0.0);
  const Index grains = (count + grain - 1) / grain;
  cuts_.assign(1, 0);
  double before = 0;
  for (int i = 1; i < threads; ++i) {
    before += speeds_[i - 1];
    const Index nearest = std::llround(before / total * count / grain);
    cuts_.push_back(grain * std::clamp(nearest, cuts_.back() / grain + 1, grains - (threads - i)));
  }
  cuts_.push_back(count);
  return cuts_;
}

void Shares::learn(const std::vector<double>& seconds) {
  const double shortest = *std::ranges::min_element(seconds);
  if (shortest <= 0) return;
  const auto shown = [&](std::size_t i) { return (cuts_[i + 1] - cuts_[i]) / seconds[i]; };
  double total = 0;
  double total_shown = 0;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    total += speeds_[i];
    total_shown += shown(i);
  }
  // A moving average over the last tenth of a second, since the system moves threads between cores.
  // An operation counts by its shortest time, so a thread that was interrupted once changes little.
  const double rate = shortest / (shortest + 0.1);
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    speeds_[i] += rate * (shown(i) / total_shown * total - speeds_[i]);
  }
}

}  // namespace heed::base
