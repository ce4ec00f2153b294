// Copying elements: between dtypes, and in and out of std::vector.
#include <algorithm>
#include <type_traits>

#include "tensor/kernels/elementwise.hpp"
#include "tensor/kernels/runs.hpp"

namespace heed::kernels {
namespace {

template <class To>
constexpr auto cast_to = [](auto value) -> To {
  if constexpr (std::is_same_v<To, Bool>) return value != 0;
  return static_cast<To>(value);
};

}  // namespace

void convert(const Tensor& x, const Tensor& out) {
  for_any(out.dtype(), [&]<class To> {
    for_any(x.dtype(), [&]<class From> { map<To, From>(out, cast_to<To>, x); });
  });
}

void fill(double value, const Tensor& out) {
  for_any(out.dtype(),
          [&]<class T> { map<T>(out, [element = cast_to<T>(value)] { return element; }); });
}

double first_element(const Tensor& x) {
  return for_any(x.dtype(), [&]<class T> { return static_cast<double>(*data<T>(x)); });
}

template <class T>
std::vector<T> elements(const Tensor& x) {
  const Tensor rows = x.contiguous();
  return for_any(x.dtype(), [&]<class From> {
    return std::vector<T>(data<From>(rows), data<From>(rows) + rows.numel());
  });
}

template <class T>
Tensor from_elements(const std::vector<T>& values, const Shape& shape, DType dtype) {
  Tensor x = empty(shape, dtype);
  for_any(dtype, [&]<class To> { std::ranges::transform(values, data<To>(x), cast_to<To>); });
  return x;
}

template std::vector<double> elements(const Tensor&);
template std::vector<int> elements(const Tensor&);
template Tensor from_elements(const std::vector<double>&, const Shape&, DType);
template Tensor from_elements(const std::vector<int>&, const Shape&, DType);

}  // namespace heed::kernels
