#include "autograd/assignment.hpp"

#include "autograd/ops.hpp"

namespace heed {
namespace {

template <class Operation>
Variable& assign(char sign, Variable& x, const detail::Operand& y, Operation operation) {
  if (x.is_parameter()) {
    throw Error(
        "{0}=: the left side is a parameter, and its model would not see the new value. To update "
        "it in place, use x.value().add_() or mul_(); for a new variable, write x = x {0} y",
        sign);
  }
  return x = y.is_number ? operation(x, y.number) : operation(x, y.variable);
}

}  // namespace

Variable& operator+=(detail::Assigned x, const detail::Operand& y) {
  return assign('+', x, y, std::plus());
}

Variable& operator-=(detail::Assigned x, const detail::Operand& y) {
  return assign('-', x, y, std::minus());
}

Variable& operator*=(detail::Assigned x, const detail::Operand& y) {
  return assign('*', x, y, std::multiplies());
}

Variable& operator/=(detail::Assigned x, const detail::Operand& y) {
  return assign('/', x, y, std::divides());
}

}  // namespace heed
