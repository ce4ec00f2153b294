// Making, reading, writing and printing tensors, and what each operation refuses.
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("a literal has the shape of its braces") {
  CHECK(tensor(3).shape().empty());
  CHECK(tensor({3}).shape() == Shape{1});
  CHECK(tensor({}).shape() == Shape{0});
  CHECK(tensor({{1}, {2}}).shape() == Shape{2, 1});
  CHECK(tensor({{10, 20, 30}}).shape() == Shape{1, 3});
  CHECK(tensor({{{1, 2}, {3, 4}}}).at({0, -1, 0}) == 3);
  CHECK(from_ints({1, 2, 3, 4, 5, 6}, {-1, 2}).shape() == Shape{3, 2});
  CHECK(eye(2).to_vector() == Values{1, 0, 0, 1});
  CHECK(arange(3).to_ints() == Ints{0, 1, 2});
  CHECK(eye(0).numel() == 0);
}

TEST_CASE("each function of one element equals the standard library's") {
  const Values inputs = {-3, -0.5, 0.25, 1, 7};
  for (const DType dtype : float_dtypes) {
    const Tensor x = from_values(inputs, {-1}, dtype);
    const auto check = [&](const Tensor& actual, double (*function)(double)) {
      Values expected = inputs;
      for (double& value : expected) value = function(value);
      CHECK(difference(actual, from_values(expected, {-1}, DType::float64)) < rounding(dtype));
    };
    check(exp(x), [](double v) { return std::exp(v); });
    check(log(abs(x)), [](double v) { return std::log(std::abs(v)); });
    check(sqrt(relu(-x)), [](double v) { return std::sqrt(std::max(-v, 0.0)); });
    check(pow(x, -3), [](double v) { return 1 / (v * v * v); });
    check(sin(x), [](double v) { return std::sin(v); });
    check(cos(x), [](double v) { return std::cos(v); });
    check(tanh(x), [](double v) { return std::tanh(v); });
    check(sigmoid(x), [](double v) { return (1 + std::tanh(v / 2)) / 2; });
    check((2 - x) / 4 + 3 / x, [](double v) { return (2 - v) / 4 + 3 / v; });
    CHECK(sigmoid(tensor({-1000, 1000}, dtype)).to_vector() == Values{0, 1});
  }
}

TEST_CASE("comparisons give booleans, which combine and count") {
  const Tensor x = from_ints({1, 2, 3});
  CHECK((x < 2).to_ints() == Ints{1, 0, 0});
  CHECK((x >= 2).to_ints() == Ints{0, 1, 1});
  CHECK(((x > 1) & (x <= 2)).to_ints() == Ints{0, 1, 0});
  CHECK(((x == 1) | !(x != 3)).to_ints() == Ints{1, 0, 1});
  CHECK(equal(sum(x > 1), tensor(2, DType::int32)));
  CHECK(all(zeros({0}, DType::boolean)));
  CHECK_FALSE(any(zeros({0}, DType::boolean)));
  CHECK_FALSE(equal(x, x.to(DType::float32)));
  CHECK(allclose(tensor({1, infinity}), tensor({1.000001, infinity})));
  CHECK_FALSE(allclose(tensor({1, 5}), tensor({1, infinity})));
  CHECK_FALSE(allclose(tensor({1, 1}), tensor({1})));
}

TEST_CASE("a NaN is never lost") {
  const Tensor x = ones({40});
  x.set_({17}, not_a_number);
  const Tensor zero = zeros_like(x);
  for (const Tensor& y : {relu(x), abs(x), maximum(x, zero), maximum(zero, x), minimum(x, zero),
                          amax(x), amin(x), softmax(x), log_softmax(x), topk(x, 1).values}) {
    CHECK(std::isnan(sum(y).item()));
  }
  CHECK_FALSE(allclose(x, x));
}

TEST_CASE("softmax of [1000, 1000] is [0.5, 0.5], and of nothing but −∞ is zeros") {
  CHECK(softmax(tensor({1000, 1000})).to_vector() == Values{0.5, 0.5});
  CHECK(softmax(tensor({-infinity, -infinity})).to_vector() == Values{0, 0});
  CHECK(log_softmax(tensor({0, -1000})).to_vector() == Values{0, -1000});
}

TEST_CASE("conversion drops fractions, and norm survives squares beyond float32") {
  CHECK(tensor({-1.9, 0.5, 2.9}).to(DType::int32).to_ints() == Ints{-1, 0, 2});
  CHECK(tensor({-1.9, 0, 0.5, 256}).to(DType::boolean).to_ints() == Ints{1, 0, 1, 1});
  CHECK(norm(tensor({3e30, 4e30})).item() == doctest::Approx(5e30));
}

TEST_CASE("picking and joining follow their definitions") {
  const Tensor x = tensor({{1, 2, 3}, {4, 5, 6}});
  const Tensor columns = from_ints({2, 2, 0, 1}, {2, 2});
  CHECK(equal(cat({x, slice(x, 1, 0, 1)}, -1), tensor({{1, 2, 3, 1}, {4, 5, 6, 4}})));
  CHECK(equal(stack({select(x, 0, 1), select(x, 0, 0)}, -1), tensor({{4, 1}, {5, 2}, {6, 3}})));
  CHECK(equal(index_select(x, 1, from_ints({2, 0})), tensor({{3, 1}, {6, 4}})));
  CHECK(equal(index_add(x, 0, from_ints({1, 1}), x), tensor({{1, 2, 3}, {9, 12, 15}})));
  CHECK(equal(gather(x, 1, columns), tensor({{3, 3}, {4, 5}})));
  CHECK(equal(scatter_add(x, 1, columns, ones({2, 2})), tensor({{1, 2, 5}, {5, 6, 6}})));
  CHECK(equal(matmul(x, tensor({1, 0, 1})), tensor({4, 10})));
  CHECK(equal(matmul(tensor({1, 1}), x), tensor({5, 7, 9})));
  CHECK(index_select(x, 0, from_ints({})).shape() == Shape{0, 3});
  CHECK(topk(x, 0).values.shape() == Shape{2, 0});
}

TEST_CASE("a write shows in every view and raises their version, but leaves a clone alone") {
  const Tensor x = zeros({2, 2});
  const Tensor column = select(x, 1, 1);
  const Tensor before = x.clone();
  std::uint64_t version = x.version();
  const auto check_written = [&](const Values& expected) {
    CHECK(x.to_vector() == expected);
    CHECK(x.version() > std::exchange(version, x.version()));
  };
  column.fill_(1);
  CHECK(x.version() == column.version());
  check_written({0, 1, 0, 1});
  column.add_(tensor({1, 2}), 2);
  check_written({0, 3, 0, 5});
  column.mul_(-1);
  check_written({0, -3, 0, -5});
  column.set_({0}, 7);
  check_written({0, 7, 0, -5});
  column.copy_(from_ints({8}));
  check_written({0, 8, 0, 8});
  CHECK(before.to_vector() == Values{0, 0, 0, 0});
}

TEST_CASE("a write whose source overlaps its target reads the old values") {
  const Tensor x = tensor({{1, 2}, {3, 4}});
  x.add_(transpose(x));
  CHECK(x.to_vector() == Values{2, 5, 5, 8});
  const Tensor row = arange(5);
  slice(row, 0, 1, 5).copy_(slice(row, 0, 0, 4));
  CHECK(row.to_ints() == Ints{0, 0, 1, 2, 3});
}

TEST_CASE("set_ refuses a view in which it would change other elements too") {
  const Tensor rows = broadcast_to(zeros({3}), {2, 3});
  CHECK_ERROR(rows.set_({0, 1}, 1), "set_: elements of this [2, 3] view (strides [0, 1]) share");
  CHECK(sum(rows).item() == 0);
}

TEST_CASE("a tensor prints in aligned columns, to the precision asked for") {
  CHECK(fmt::format("{}", tensor({{1, -2.5}, {30, 0}})) ==
        "[[ 1.0000, -2.5000],\n [30.0000,  0.0000]]");
  CHECK(fmt::format("{:.1} {:.2f}", tensor({0.26}), tensor(2)) == "[0.3] 2.00");
  CHECK(to_string(reshape(arange(4), {2, 1, 2})) == "[[[0, 1]],\n\n [[2, 3]]]");
  CHECK(to_string(arange(2) > 0) == "[false,  true]");
  CHECK(to_string(tensor({not_a_number, -infinity})) == "[ nan, -inf]");
  CHECK(to_string(tensor({1e-7, 1e9}), 1) == "[  1e-07, 1.0e+09]");
  CHECK(to_string(arange(1000)) == "[  0,   1,   2, ..., 997, 998, 999]");
  CHECK(to_string(zeros({0, 3})) == "[]");
  CHECK(to_string(Tensor()) == "undefined");
  CHECK(fmt::format("{}", DType::boolean) == "bool");
}

TEST_CASE("a wrong shape is refused with the shapes") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR(tensor({{1, 2}, {3}}), "rows must have one shape, but got [2] and [1]");
  CHECK_ERROR(from_values({1, 2, 3}, {2, 2}), "3 elements do not fit the shape [2, 2]");
  CHECK_ERROR(zeros({2, -3}), "[2, -3] has a negative size");
  CHECK_ERROR(zeros({1LL << 40, 1LL << 40}), "too many elements");
  CHECK_ERROR(unsqueeze(zeros(Shape(8, 1)), 0), "at most 8 axes");
  CHECK_ERROR(x + zeros({2}), "add: cannot broadcast [2, 3] with [2]");
  CHECK_ERROR(matmul(x, x), "[2, 3] by [2, 3]: 3 columns against 2 rows. Transpose the second?");
  CHECK_ERROR(matmul(zeros({2, 1, 1}), zeros({3, 1, 1})), "cannot broadcast [2] with [3]");
  CHECK_ERROR(matmul(x, tensor(2)), "use * for a single number");
  CHECK_ERROR(reshape(x, {4, -1}), "reshape: 6 elements do not fit the shape [4, -1]");
  CHECK_ERROR(reshape(x, {-1, -1}), "more than one -1");
  CHECK_ERROR(squeeze(x, 0), "axis 0 of [2, 3] does not have size 1");
  CHECK_ERROR(broadcast_to(x, {3}), "cannot repeat [2, 3] to make [3]");
  CHECK_ERROR(sum_to(x, {2}), "[2, 3] is not a broadcast of [2]");
  CHECK_ERROR(cat({x, zeros({2, 4})}), "[2, 3] and [2, 4] must match on every axis but 0");
  CHECK_ERROR(stack({x, zeros({3})}), "the shapes [2, 3] and [3] differ");
  CHECK_ERROR(cat(std::vector<Tensor>()), "got no tensors");
  CHECK_ERROR(gather(x, 1, from_ints({0})), "the index [1] must match [2, 3]");
  CHECK_ERROR(index_add(x, 0, from_ints({0}), x),
              "the source is [2, 3], but this index needs [1, 3]");
  CHECK_ERROR(amax(zeros({0})), "amax: axis 0 of [0] has no elements");
  CHECK_ERROR(x.item(), "the shape is [2, 3]");
  CHECK_ERROR(x.copy_(zeros({2})), "cannot write the shape [2] over [2, 3]");
  CHECK_ERROR(broadcast_to(x, {2, 2, 3}).fill_(1), "share memory");
}

TEST_CASE("a wrong axis, index or option is refused with its value") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR(sum(x, 2), "sum: axis 2 is out of range for the shape [2, 3]");
  CHECK_ERROR(softmax(x, -3), "softmax: axis -3 is out of range");
  CHECK_ERROR(unsqueeze(x, 3), "unsqueeze: axis 3 is out of range");
  CHECK_ERROR(permute(x, {0, 0}), "the order [0, 0] must name each axis of [2, 3] once");
  CHECK_ERROR(permute(x, {1}), "the order [1] must name each axis");
  CHECK_ERROR(x.at({2, 0}), "there is no element [2, 0] in the shape [2, 3]");
  CHECK_ERROR(x.set_({0}, 1), "there is no element [0]");
  CHECK_ERROR(select(x, 0, -3), "position -3 is out of range for axis 0 of [2, 3]");
  CHECK_ERROR(slice(x, 1, 1, 4), "1 to 4 is out of range for axis 1 of [2, 3]");
  CHECK_ERROR(slice(x, 1, 0, 3, 0), "the step must be at least 1, not 0");
  CHECK_ERROR(index_select(x, 0, from_ints({0, 2})), "index 2 is out of range");
  CHECK_ERROR(gather(x, 1, from_ints({0, -1}, {2, 1})), "index -1 is out of range");
  CHECK_ERROR(topk(x, 4), "cannot take 4 elements from axis 1 of [2, 3]");
  CHECK_ERROR(as_strided(x, {4}, {2}), "reach outside the 6 stored elements");
  CHECK_ERROR(as_strided(x, {2}, {-1}), "reach outside");
  CHECK_ERROR(to_string(x, -1), "the precision -1 is negative");
}

TEST_CASE("a wrong dtype, or no tensor at all, is refused by name") {
  const Tensor x = zeros({2});
  const Tensor ids = arange(2);
  CHECK_ERROR(x * x.to(DType::float64), "multiply: cannot mix float32 with float64");
  CHECK_ERROR(cat({x, ids}), "cat: cannot mix float32 with int32");
  CHECK_ERROR(exp(ids), "exp: needs float32 or float64, not int32");
  CHECK_ERROR(ids / 2, "divide: needs float32 or float64, not int32");
  CHECK_ERROR((ids > 0) + (ids > 0), "add: needs numbers, not bool");
  CHECK_ERROR(where(x, x, x), "where: the condition must be bool, not float32");
  CHECK_ERROR(index_select(x, 0, x), "must be int32, not float32");
  CHECK_ERROR(x.to_ints(), "must be int32, not float32");
  CHECK_ERROR(tensor({0.5}, DType::int32), "int32 cannot hold 0.5");
  CHECK_ERROR(tensor({1, 3e9}).to(DType::int32), "int32 cannot hold 3000000000");
  CHECK_ERROR(tensor({1, not_a_number}).to(DType::int32), "int32 cannot hold nan");
  CHECK_ERROR(Tensor() + 1, "add: got an undefined tensor");
  CHECK_ERROR(sum(Tensor()), "sum: got an undefined tensor");
  CHECK_ERROR(Tensor().size(0), "size: got an undefined tensor");
}

TEST_CASE("a number that its tensor's dtype cannot hold is refused by the operation's name") {
  const Tensor ids = arange(2);
  CHECK_ERROR(ids * 0.5, "multiply: int32 cannot hold 0.5");
  CHECK_ERROR(1.5 - ids, "subtract: int32 cannot hold 1.5");
  CHECK_ERROR(ids < 0.5, "compare: int32 cannot hold 0.5");
  CHECK_ERROR(where(ids > 0, ids, 0.5), "where: int32 cannot hold 0.5");
  CHECK_ERROR(ids.set_({0}, 0.5), "set_: int32 cannot hold 0.5");
}

TEST_CASE("an error names the innermost scope, and only while it lives") {
  const auto message = [] { return std::string(Error("got {}", 3).what()); };
  const Scope outer("model");
  {
    const Scope inner("model.layer");
    CHECK(message() == "got 3\n  in model.layer");
  }
  CHECK(message() == "got 3\n  in model");
}

TEST_CASE("a shape counts negative axes from the end, and refuses one that it does not have") {
  const Tensor x = zeros({2, 3, 4});
  CHECK(x.shape()[-1] == 4);
  CHECK(x.shape()[-3] == 2);
  CHECK(x.strides()[-2] == 4);
  CHECK(x.shape()[std::size_t{1}] == 3);
  CHECK_ERROR(x.shape()[3], "the shape [2, 3, 4] has 3 axes, so it has no axis 3");
  CHECK_ERROR(x.shape()[-4], "no axis -4");
  CHECK_ERROR(x.shape()[1000000], "no axis 1000000");
  Shape none;
  CHECK_ERROR(none.front(), "the shape [] has 0 axes");
  CHECK_ERROR(none.back(), "no axis -1");
  CHECK_ERROR(none.pop_back(), "no axis -1");
  CHECK_ERROR(none.erase(none.begin()), "no axis 0");
}
