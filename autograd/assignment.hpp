// x += y and its kin, for a Variable x. They mean x = x + y: nothing is written in place, so the
// graph stays right, and other handles to the old x keep its value.
#pragma once

#include <functional>
#include <utility>

#include "autograd/variable.hpp"

namespace heed {

namespace detail {

// Each argument is converted to one of these two types. So a program that defines these operators
// itself always has the better match, and its calls are not ambiguous.
using Assigned = std::reference_wrapper<Variable>;

struct Operand {
  Operand(Variable value) : variable(std::move(value)) {}
  Operand(Tensor value) : variable(std::move(value)) {}
  Operand(double value) : number(value), is_number(true) {}

  Variable variable;
  double number = 0;
  bool is_number = false;
};

}  // namespace detail

/// y is a Variable, a Tensor or a number. A parameter is refused as x, because the model that holds
/// it would not see the new value: to update a weight, write x.value().add_(y).
Variable& operator+=(detail::Assigned x, const detail::Operand& y);
Variable& operator-=(detail::Assigned x, const detail::Operand& y);
Variable& operator*=(detail::Assigned x, const detail::Operand& y);
Variable& operator/=(detail::Assigned x, const detail::Operand& y);

}  // namespace heed
