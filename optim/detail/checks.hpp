// The refusals that the files of this folder share. `who` starts the message.
#pragma once

#include <string_view>

#include "tensor/safetensors.hpp"

namespace heed::optim::detail {

/// A finite number, 0 or more.
void check_not_negative(std::string_view who, std::string_view name, double value);

/// A number in [0, 1).
void check_fraction(std::string_view who, std::string_view name, double value);

/// The same names, with the same shapes.
void check_same_layout(std::string_view who, const NamedTensors& given, const NamedTensors& wanted);

}  // namespace heed::optim::detail
