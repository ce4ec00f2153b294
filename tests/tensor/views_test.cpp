// Random shapes and chains of views, against arrays that copy every element in a plain loop.
#include <functional>
#include <numeric>

#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using Place = std::vector<Index>;

Index count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

/// The plain model of a tensor: its values, row after row.
struct Array {
  /// Where the shape has fewer axes than the place, or an axis of size 1, it is broadcast.
  double& operator[](const Place& place) {
    Index flat = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Index position = place[place.size() - shape.size() + axis];
      flat = flat * shape[axis] + (shape[axis] == 1 ? 0 : position);
    }
    return values.at(flat);
  }

  Shape shape;
  Values values;
};

Array array_of(const Tensor& x) { return {x.shape(), x.to_vector()}; }

Array tabulate(const Shape& shape, const std::function<double(Place)>& element) {
  Array array{shape};
  Place place(shape.size());
  for (Index flat = 0; flat < count_of(shape); ++flat) {
    array.values.push_back(element(place));
    for (Index axis = std::ssize(shape) - 1; axis >= 0 && ++place[axis] == shape[axis]; --axis) {
      place[axis] = 0;
    }
  }
  return array;
}

void check_same(const Tensor& actual, const Array& expected) {
  CHECK(actual.shape() == expected.shape);
  CHECK(actual.to_vector() == expected.values);
}

/// Up to four axes, now and then with an empty one.
Shape random_shape(Rng& rng) {
  Shape shape(rng.integer(0, 5));
  for (Index& size : shape) size = rng.integer(0, 30) == 0 ? 0 : rng.integer(1, 7);
  return shape;
}

/// Another shape with the same count: its prime factors, dealt out among the axes.
Shape refactored(Index count, Rng& rng) {
  Shape shape(rng.integer(1, 5), 1);
  if (count == 0) shape.back() = 0;
  for (Index factor = 2; count > 1; ++factor) {
    for (; count % factor == 0; count /= factor) shape[rng.integer(0, std::ssize(shape))] *= factor;
  }
  return shape;
}

/// A tensor, and what it should hold.
struct Pair {
  Tensor view;
  Array array;
};

Pair permuted(Pair x, Rng& rng) {
  Ints order(x.view.dim());
  std::iota(order.begin(), order.end(), 0);
  rng.shuffle(order);
  Shape shape;
  for (const int axis : order) shape.push_back(x.array.shape[axis]);
  return {permute(x.view, order), tabulate(shape, [&](const Place& place) {
            Place old(place.size());
            for (std::size_t i = 0; i < order.size(); ++i) old[order[i]] = place[i];
            return x.array[old];
          })};
}

Pair sliced(Pair x, int axis, Rng& rng) {
  Shape shape = x.array.shape;
  const Index start = rng.integer(0, shape[axis] / 2 + 1);
  const Index stop = rng.integer(0, 2) == 0 ? shape[axis] : rng.integer(start, shape[axis] + 1);
  const Index step = rng.integer(1, 3);
  shape[axis] = 0;
  for (Index position = start; position < stop; position += step) ++shape[axis];
  return {slice(x.view, axis, start, stop, step), tabulate(shape, [&](Place place) {
            place[axis] = start + step * place[axis];
            return x.array[place];
          })};
}

Pair selected(Pair x, int axis, Rng& rng) {
  Shape shape = x.array.shape;
  const Index position = rng.integer(0, shape[axis]);
  shape.erase(shape.begin() + axis);
  return {select(x.view, axis, position - x.view.size(axis)), tabulate(shape, [&](Place place) {
            place.insert(place.begin() + axis, position);
            return x.array[place];
          })};
}

/// Inserts an axis of size 1, and perhaps broadcasts along it.
Pair repeated(Pair x, Rng& rng) {
  const int axis = static_cast<int>(rng.integer(0, x.view.dim() + 1));
  x.array.shape.insert(x.array.shape.begin() + axis, 1);
  Shape shape = x.array.shape;
  shape[axis] = rng.integer(1, 3);
  return {broadcast_to(unsqueeze(x.view, axis), shape),
          tabulate(shape, [&](const Place& place) { return x.array[place]; })};
}

Pair random_view(const Pair& x, Rng& rng) {
  const Index kind = rng.integer(0, 7);
  if (kind < 2) return permuted(x, rng);
  if (kind == 2) return repeated(x, rng);
  if (kind < 5 && x.view.dim() > 0) {
    const int axis = static_cast<int>(rng.integer(0, x.view.dim()));
    return kind == 3 && x.view.size(axis) > 0 ? selected(x, axis, rng) : sliced(x, axis, rng);
  }
  const Shape shape = refactored(x.view.numel(), rng);
  return {reshape(x.view, shape), {shape, x.array.values}};
}

/// Random numbers that broadcast to `shape`, in a random layout.
Tensor random_operand(Shape shape, DType dtype, Rng& rng) {
  for (Index left = rng.integer(0, std::ssize(shape) / 2 + 1); left > 0; --left) {
    shape.erase(shape.begin());
  }
  for (Index& size : shape) size = rng.integer(0, 3) == 0 ? 1 : size;
  return laid_out(whole_numbers(shape, rng, dtype), layouts[rng.integer(0, layouts.size())]);
}

void check_broadcasting(const Shape& shape, DType dtype, Rng& rng) {
  const Tensor a = random_operand(shape, dtype, rng);
  const Tensor b = random_operand(shape, dtype, rng);
  INFO(fmt::format("{} {} and {}, within {}", dtype, a.shape(), b.shape(), shape));
  Array left = array_of(a);
  Array right = array_of(b);
  const auto check = [&](const Tensor& actual, double (*function)(double, double)) {
    check_same(broadcast_to(actual, shape),
               tabulate(shape, [&](const Place& at) { return function(left[at], right[at]); }));
    CHECK(actual.dim() == std::max(a.dim(), b.dim()));
  };
  check(a - b, [](double x, double y) { return x - y; });
  check(a * b + a, [](double x, double y) { return x * y + x; });
  check(maximum(a, b), [](double x, double y) { return std::max(x, y); });
  check(a < b, [](double x, double y) { return x < y ? 1.0 : 0.0; });
  check(where(a > 0, b, a), [](double x, double y) { return x > 0 ? y : x; });

  const Tensor whole = laid_out(whole_numbers(shape, rng, dtype), Layout::transposed);
  Array each = array_of(whole);
  Array sums = array_of(zeros_like(a));
  const Array added = tabulate(shape, [&](const Place& at) {
    sums[at] += each[at];
    return each[at] - 2 * left[at];
  });
  check_same(sum_to(whole, a.shape()), sums);
  whole.add_(a, -2);
  check_same(whole, added);
}

}  // namespace

TEST_CASE("any chain of views holds what copying would give") {
  for (int seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    Rng rng(seed);
    const Shape shape = random_shape(rng);
    const Tensor start = reshape(arange(count_of(shape)), shape);
    Pair pair = {laid_out(start, layouts[seed % layouts.size()]), array_of(start)};
    for (int step = 0; step < 6; ++step) {
      pair = random_view(pair, rng);
      check_same(pair.view, pair.array);
    }
  }
}

TEST_CASE("broadcast operations, their sums and writes in place equal plain loops") {
  const std::array dtypes = {DType::float32, DType::float64, DType::int32};
  for (int seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Rng rng(seed);
    check_broadcasting(random_shape(rng), dtypes[seed % dtypes.size()], rng);
  }
}

TEST_CASE("they do on long rows too, shared among threads") {
  const Threads three(3);
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    Rng rng(seed);
    check_broadcasting({3, 5, 1201}, float_dtypes[seed % 2], rng);
  }
}

TEST_CASE("reshape shares memory when strides allow it, and copies when they do not") {
  const Tensor x = zeros({4, 6});
  const Tensor split = reshape(transpose(x), {2, 3, 2, 2});
  const Tensor merged = reshape(slice(x, 1, 0, 6, 2), {12});
  const Tensor copied = reshape(transpose(x), {24});
  x.fill_(1);
  CHECK(sum(split).item() == 24);
  CHECK(sum(merged).item() == 12);
  CHECK(sum(copied).item() == 0);
}
