#include "autograd/modes.hpp"

namespace heed {
namespace {

// How many of each are alive on this thread.
thread_local int no_grads = 0;
thread_local int anomaly_detectors = 0;

}  // namespace

NoGrad::NoGrad() { ++no_grads; }
NoGrad::~NoGrad() { --no_grads; }
bool is_grad_enabled() { return no_grads == 0; }

DetectAnomaly::DetectAnomaly() { ++anomaly_detectors; }
DetectAnomaly::~DetectAnomaly() { --anomaly_detectors; }
bool is_anomaly_enabled() { return anomaly_detectors > 0; }

}  // namespace heed
