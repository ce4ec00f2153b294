#include "tensor/kernels/indexing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "tensor/kernels/parallel.hpp"
#include "tensor/kernels/reduce.hpp"
#include "tensor/kernels/storage.hpp"

namespace heed::kernels {
namespace {

/// Calls visit(position in the index, position that it points to in a tensor of shape `indexed`).
template <class Visit>
void for_each_pointed(const Shape& indexed, int axis, const Tensor& index, Visit visit) {
  const AroundAxis around(index.shape(), axis);
  const int* chosen = data<int>(index);
  Index position = 0;
  for (Index outer = 0; outer < around.outer; ++outer) {
    for (Index i = 0; i < around.size; ++i) {
      for (Index inner = 0; inner < around.inner; ++inner, ++position) {
        visit(position, (outer * indexed[axis] + chosen[position]) * around.inner + inner);
      }
    }
  }
}

/// Leaves the positions of the k best elements in `best`, best first. Once it has k, hardly any
/// further element beats the worst of them, so most blocks are passed over after one vector test.
template <class T>
void top_of_row(const T* row, Index size, Index k, std::vector<int>& best) {
  const auto better = [row](int a, int b) {
    if (std::isnan(row[a]) != std::isnan(row[b])) return std::isnan(row[a]);
    return row[a] > row[b] || (!(row[a] < row[b]) && a < b);
  };
  best.resize(k);
  for (int i = 0; i < k; ++i) best[i] = i;
  std::ranges::make_heap(best, better);  // the worst is in front

  constexpr Index block = 32;
  for (Index first = k; first < size; first += block) {
    if (first + block <= size) {
      const T worst = row[best.front()];
      int beaten = 0;
      for (Index i = 0; i < block; ++i) beaten += row[first + i] <= worst;
      if (beaten == block) continue;
    }
    for (int i = first; i < std::min(size, first + block); ++i) {
      if (row[i] <= row[best.front()] || !better(i, best.front())) continue;
      std::ranges::pop_heap(best, better);
      best.back() = i;
      std::ranges::push_heap(best, better);
    }
  }
  std::ranges::sort_heap(best, better);
}

}  // namespace

void index_select(const Tensor& x, int axis, const Tensor& index, const Tensor& out) {
  const AroundAxis from(x.shape(), axis);
  const Index count = index.numel();
  const Index bytes = from.inner * element_size(x.dtype());
  const std::byte* source = first_byte(x);
  std::byte* target = first_byte(out);
  parallel_for(from.outer * count, 1 + 65536 / (bytes + 1), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index chosen = i / count * from.size + data<int>(index)[i % count];
      std::memcpy(target + i * bytes, source + chosen * bytes, bytes);
    }
  });
}

void index_add(const Tensor& source, int axis, const Tensor& index, const Tensor& out) {
  const AroundAxis to(out.shape(), axis);
  const Index count = index.numel();
  for_float(out.dtype(), [&]<class T> {
    for (Index i = 0; i < to.outer * count; ++i) {
      const T* term = data<T>(source) + i * to.inner;
      T* total = data<T>(out) + (i / count * to.size + data<int>(index)[i % count]) * to.inner;
      for (Index j = 0; j < to.inner; ++j) total[j] += term[j];
    }
  });
}

void gather(const Tensor& x, int axis, const Tensor& index, const Tensor& out) {
  for_any(x.dtype(), [&]<class T> {
    for_each_pointed(x.shape(), axis, index,
                     [&](Index own, Index pointed) { data<T>(out)[own] = data<T>(x)[pointed]; });
  });
}

void scatter_add(const Tensor& source, int axis, const Tensor& index, const Tensor& out) {
  for_float(out.dtype(), [&]<class T> {
    for_each_pointed(out.shape(), axis, index, [&](Index own, Index pointed) {
      data<T>(out)[pointed] += data<T>(source)[own];
    });
  });
}

void top_positions(const Tensor& x, const Tensor& indices) {
  if (indices.numel() == 0) return;
  const Index size = x.size(-1);
  const Index k = indices.size(-1);
  for_number(x.dtype(), [&]<class T> {
    parallel_for(x.numel() / size, 1 + 8192 / size, [&](Index begin, Index end) {
      std::vector<int> best;
      for (Index row = begin; row < end; ++row) {
        top_of_row(data<T>(x) + row * size, size, k, best);
        std::ranges::copy(best, data<int>(indices) + row * k);
      }
    });
  });
}

}  // namespace heed::kernels
