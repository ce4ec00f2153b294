#include "tensor/kernels/adam.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "tensor/kernels/storage.hpp"

namespace heed::kernels {
namespace {

template <class T>
void update(const AdamTensors& tensors, const AdamRates& rates, Index begin, Index end) {
  T* __restrict weight = data<T>(tensors.weight);
  const T* __restrict grad = data<T>(tensors.grad);
  T* __restrict mean = data<T>(tensors.mean);
  T* __restrict square = data<T>(tensors.square);
  const T beta1 = rates.beta1;
  const T beta2 = rates.beta2;
  const T rest1 = 1 - rates.beta1;
  const T rest2 = 1 - rates.beta2;
  const T eps = rates.eps;
  const T shrink = 1 - rates.lr * rates.decay;
  const T step_size = rates.lr / (1 - std::pow(rates.beta1, tensors.step));
  const T root_correction = 1 / std::sqrt(1 - std::pow(rates.beta2, tensors.step));
  for (Index i = begin; i < end; ++i) {
    mean[i] = beta1 * mean[i] + rest1 * grad[i];
    square[i] = beta2 * square[i] + rest2 * grad[i] * grad[i];
    weight[i] =
        shrink * weight[i] - step_size * mean[i] / (std::sqrt(square[i]) * root_correction + eps);
  }
}

}  // namespace

void adam_update(const std::vector<AdamTensors>& tensors, const AdamRates& rates) {
  // Threads share out the tensors as if they lay end to end, each starting on a whole vector.
  constexpr Index alignment = 64;
  std::vector<AdamTensors> dense = tensors;
  std::vector<Index> starts = {0};
  for (AdamTensors& each : dense) {
    each.weight = each.weight.contiguous();
    each.grad = each.grad.contiguous();
    starts.push_back(starts.back() + (each.weight.numel() + alignment - 1) / alignment * alignment);
  }
  base::parallel_for(starts.back(), 64 * alignment, [&](Index begin, Index end) {
    for (std::size_t i = 0; i < dense.size(); ++i) {
      const Index first = std::max<Index>(begin - starts[i], 0);
      const Index last = std::min(end - starts[i], dense[i].weight.numel());
      if (first >= last) continue;
      for_float(dense[i].weight.dtype(), [&]<class T> { update<T>(dense[i], rates, first, last); });
    }
  });
  for (std::size_t i = 0; i < dense.size(); ++i) {
    if (!tensors[i].weight.is_contiguous()) tensors[i].weight.copy_(dense[i].weight);
    for (const Tensor* written : {&tensors[i].weight, &tensors[i].mean, &tensors[i].square}) {
      mark_overwritten(*written);
    }
  }
}

}  // namespace heed::kernels
