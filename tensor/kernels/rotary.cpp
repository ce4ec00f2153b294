#include "tensor/kernels/rotary.hpp"

#include "base/parallel.hpp"
#include "tensor/kernels/matrix.hpp"
#include "tensor/kernels/simd.hpp"

namespace heed::kernels {

Tensor rotate_pairs(const Tensor& x, const Tensor& cos, const Tensor& sin, bool backwards) {
  const Index half = x.size(-1) / 2;
  const Tensor input = x.strides().back() == 1 ? x : x.clone();
  const Tensor cosines = cos.contiguous();
  const Tensor sines = sin.contiguous();
  Tensor out = empty_heads(x.shape(), x.dtype());
  const Index grain = 1 + 4096 / (1 + x.size(-2) * half);
  for_float(x.dtype(), [&]<class T> {
    const T direction = backwards ? -1 : 1;
    base::parallel_for(matrix_count(x), grain, [&](Index begin, Index end) {
      for (Index head = begin; head < end; ++head) {
        const Matrix<T> from = matrix_of<T>(input, head);
        const Matrix<T> to = matrix_of<T>(out, head);
        for (Index i = 0; i < from.rows; ++i) {
          for_each_vector<T>(half, [&](auto at) {
            const Vector<T> c = at.load(data<T>(cosines) + i * half);
            const Vector<T> s = at.load(data<T>(sines) + i * half) * direction;
            const Vector<T> a = at.load(from.row(i));
            const Vector<T> b = at.load(from.row(i) + half);
            at.store(to.row(i), a * c - b * s);
            at.store(to.row(i) + half, a * s + b * c);
          });
        }
      }
    });
  });
  return out;
}

}  // namespace heed::kernels
