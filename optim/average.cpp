#include "optim/average.hpp"

#include "optim/detail/checks.hpp"
#include "tensor/ops.hpp"

namespace heed::optim {

void WeightAverage::add(const NamedTensors& weights) {
  if (count_ > 0) detail::check_same_layout("averaging", weights, sums_);
  for (const auto& [name, weight] : weights) {
    if (count_ == 0) {
      sums_[name] = weight.to(DType::float64).clone();
      dtypes_[name] = weight.dtype();
    } else {
      sums_[name].add_(weight.to(DType::float64));
    }
  }
  ++count_;
}

NamedTensors WeightAverage::mean() const {
  if (sums_.empty()) throw Error("averaging: no weights have been added");
  NamedTensors means;
  for (const auto& [name, sum] : sums_) means[name] = (sum / count_).to(dtypes_.at(name));
  return means;
}

}  // namespace heed::optim
