#include "tensor/kernels/rms_norm.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/parallel.hpp"
#include "tensor/create.hpp"
#include "tensor/kernels/partial_sums.hpp"
#include "tensor/kernels/simd.hpp"
#include "tensor/kernels/storage.hpp"

namespace heed::kernels {
namespace {

/// 1 / r
template <class T>
T inverse_rms(const T* x, Index width, double eps) {
  Vector<T> squares{};
  for_each_vector<T>(width,
                     [&](auto at) { squares = multiply_add(at.load(x), at.load(x), squares); });
  return 1 / std::sqrt(sum_of_lanes(squares) / width + static_cast<T>(eps));
}

/// Sets dx, and adds to d_weight.
template <class T>
void rms_backward_row(const T* x, const T* weight, const T* dy, Index width, double eps, T* dx,
                      T* d_weight) {
  const T inverse = inverse_rms(x, width, eps);
  Vector<T> products{};
  for_each_vector<T>(width, [&](auto at) {
    products = multiply_add(at.load(dy) * at.load(weight), at.load(x) * inverse, products);
  });
  const T mean = sum_of_lanes(products) / width;
  for_each_vector<T>(width, [=](auto at) {
    const Vector<T> x_hat = at.load(x) * inverse;
    at.store(dx, (at.load(dy) * at.load(weight) - x_hat * mean) * inverse);
    at.store(d_weight, multiply_add(at.load(dy), x_hat, at.load(d_weight)));
  });
}

}  // namespace

Tensor rms_norm(const Tensor& x, const Tensor& weight, double eps) {
  const Index width = x.size(-1);
  const Tensor input = x.contiguous();
  const Tensor dense_weight = weight.contiguous();
  Tensor out = empty(x.shape(), x.dtype());
  for_float(x.dtype(), [&]<class T> {
    const T* scale = data<T>(dense_weight);
    base::parallel_for(x.numel() / width, 1 + 4096 / width, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const T* row = data<T>(input) + i * width;
        T* y = data<T>(out) + i * width;
        const T inverse = inverse_rms(row, width, eps);
        for_each_vector<T>(width,
                           [=](auto at) { at.store(y, at.load(row) * inverse * at.load(scale)); });
      }
    });
  });
  return out;
}

RmsNormGradients rms_norm_backward(const Tensor& x, const Tensor& weight, double eps,
                                   const Tensor& grad) {
  const Index width = x.size(-1);
  const Index rows = x.numel() / width;
  const Index parts = std::bit_floor<std::size_t>(std::clamp<Index>(rows / 64, 1, 32));
  const Tensor input = x.contiguous();
  const Tensor scale = weight.contiguous();
  const Tensor dy = grad.contiguous();
  const Tensor grad_x = empty(x.shape(), x.dtype());
  const Tensor grad_weights = zeros({parts, width}, x.dtype());
  for_float(x.dtype(), [&]<class T> {
    for_each_part(rows, parts, [&](Index part, Index first, Index count) {
      for (Index i = first * width; i < (first + count) * width; i += width) {
        rms_backward_row<T>(data<T>(input) + i, data<T>(scale), data<T>(dy) + i, width, eps,
                            data<T>(grad_x) + i, data<T>(grad_weights) + part * width);
      }
    });
  });
  return {grad_x, sum_of_parts(grad_weights)};
}

}  // namespace heed::kernels
