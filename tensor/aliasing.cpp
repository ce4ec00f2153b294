#include "tensor/aliasing.hpp"

#include <algorithm>

#include "tensor/kernels/storage.hpp"

namespace heed {

bool shares_storage(const Tensor& a, const Tensor& b) {
  return a.defined() && detail::TensorAccess::storage(a) == detail::TensorAccess::storage(b);
}

void copy_all_(const NamedTensors& targets, NamedTensors sources) {
  for (const auto& named : targets) {
    const auto found = sources.find(named.first);
    if (found == sources.end()) throw Error("copy_all_: the tensor {} is missing", named.first);
    Tensor& source = found->second;
    const auto overwrites_it = [&](const auto& target) {
      return shares_storage(target.second, source);
    };
    if (std::ranges::any_of(targets, overwrites_it)) source = source.clone();
  }
  for (const auto& [name, target] : targets) target.copy_(sources.at(name));
}

}  // namespace heed
