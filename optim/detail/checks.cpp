#include "optim/detail/checks.hpp"

#include <cmath>

namespace heed::optim::detail {

void check_not_negative(std::string_view who, std::string_view name, double value) {
  if (std::isfinite(value) && value >= 0) return;
  throw Error("{}: {} must be a finite number, 0 or more, but is {}", who, name, value);
}

void check_fraction(std::string_view who, std::string_view name, double value) {
  if (value >= 0 && value < 1) return;
  throw Error("{}: {} must be at least 0 and below 1, but is {}", who, name, value);
}

void check_same_layout(std::string_view who, const NamedTensors& given,
                       const NamedTensors& wanted) {
  for (const auto& [name, tensor] : wanted) {
    const auto found = given.find(name);
    if (found == given.end() || !found->second.defined()) {
      throw Error("{}: the tensor {} is missing", who, name);
    }
    if (found->second.shape() != tensor.shape()) {
      throw Error("{}: {} has the shape {}, but must have {}", who, name, found->second.shape(),
                  tensor.shape());
    }
  }
  for (const auto& [name, tensor] : given) {
    if (!wanted.contains(name)) throw Error("{}: the tensor {} is unexpected", who, name);
  }
}

}  // namespace heed::optim::detail
