#pragma once

#include "autograd/ops.hpp"
#include "autograd/record.hpp"

namespace solution {
using namespace heed;

inline Variable squared_difference(const Variable& a, const Variable& b) {
  const Tensor d = a.value() - b.value();
  return record("squared_difference", d * d,
                {{a, [d = Saved(d)](const Tensor& grad) { return grad * 2 * *d; }},
                 {b, [d = Saved(d)](const Tensor& grad) { return grad * -2 * *d; }}});
}

}  // namespace solution
