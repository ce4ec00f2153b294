// Switches that hold on one thread for as long as the object lives.
#pragma once

namespace heed {

/// Operations record no graph, which saves time and memory when no gradient is wanted.
class [[nodiscard]] NoGrad {
 public:
  NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad();
};

/// The first operation that gives a NaN or an infinity, forward or backward, throws an Error with
/// its name and its module. Every result is read an extra time, so this is for hunting a fault.
class [[nodiscard]] DetectAnomaly {
 public:
  DetectAnomaly();
  DetectAnomaly(const DetectAnomaly&) = delete;
  DetectAnomaly& operator=(const DetectAnomaly&) = delete;
  ~DetectAnomaly();
};

bool is_grad_enabled();
bool is_anomaly_enabled();

}  // namespace heed
