// How much of a loop each thread gets. A laptop has fast and slow cores, and with equal shares
// every operation would wait for the slowest. Many small pieces would balance the work too, but
// each piece of a matrix product packs its operands again. So each thread gets one range, in
// proportion to the speed that it has shown lately.
#pragma once

#include <vector>

#include "base/index.hpp"

namespace heed::base {

class Shares {
 public:
  /// Thread i is to do [cuts[i], cuts[i + 1]). The cuts between threads are multiples of `grain`.
  /// No range is empty, so there must be a grain for each thread; the last may be incomplete.
  const std::vector<Index>& cut(Index count, Index grain, int threads);

  /// Takes in how long each thread needed for its range of the last cut; 0 if that is unknown.
  void learn(const std::vector<double>& seconds);

 private:
  std::vector<double> speeds_;  // relative to one another; they start at 1
  std::vector<Index> cuts_;
};

}  // namespace heed::base
