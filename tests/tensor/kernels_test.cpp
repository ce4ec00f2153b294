// Each tuned kernel against a plain loop, at sizes on both sides of every vector, tile and block.
#include <cfenv>
#include <numeric>

#include "tensor/kernels/fused.hpp"
#include "tensor/kernels/memory.hpp"
#include "tensor/kernels/primitives.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

/// The library's plain loop, which a product worked by hand checks in its turn.
Tensor triple_loop(const Tensor& a, const Tensor& b) {
  Tensor out = zeros({a.size(0), b.size(1)}, a.dtype());
  kernels::batched_gemm(a, b, out, true);
  return out;
}

void check_product(Index n, Index depth, Index m, Rng& rng) {
  const Tensor a = whole_numbers({n, depth}, rng, DType::float64);
  const Tensor b = whole_numbers({depth, m}, rng, DType::float64);
  const Tensor expected = triple_loop(a, b);
  for (const DType dtype : float_dtypes) {
    for (const Layout left : layouts) {
      for (const Layout right : layouts) {
        const Tensor product = matmul(laid_out(a.to(dtype), left), laid_out(b.to(dtype), right));
        CHECK_MESSAGE(equal(product, expected.to(dtype)),
                      fmt::format("{} × {} × {} in {}, layouts {} and {}", n, depth, m, dtype,
                                  static_cast<int>(left), static_cast<int>(right)));
      }
    }
  }
}

/// Applies `function` to each line of a matrix along `axis`. Its results are the result's lines.
template <class Function>
Tensor by_lines(const Tensor& x, int axis, const Function& function) {
  std::vector<Tensor> lines;
  lines.reserve(x.size(1 - axis));
  for (Index i = 0; i < x.size(1 - axis); ++i) {
    lines.push_back(
        from_values(function(select(x, 1 - axis, i).to_vector()), {-1}, DType::float64));
  }
  return stack(lines, 1 - axis);
}

Values plain_log_softmax(Values line) {
  const double largest = *std::ranges::max_element(line);
  double total = 0;
  for (const double x : line) total += std::exp(x - largest);
  for (double& x : line) x = x - largest - std::log(total);
  return line;
}

Values positions_by_size(const Values& line) {
  Values order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](double position) {
    return std::pair(-line[static_cast<std::size_t>(position)], position);
  });
  return order;
}

/// Calls check(x, axis) for matrices of many widths, in each dtype and layout.
template <class Check>
void for_each_matrix(const Check& check) {
  Rng rng(1);
  for (const DType dtype : float_dtypes) {
    for (const Index width : {1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 65, 130, 1031}) {
      for (const Layout layout : layouts) {
        const Tensor x = laid_out(whole_numbers({3, width}, rng, dtype), layout);
        INFO(fmt::format("{}, shape {}, strides {}", dtype, x.shape(), x.strides()));
        check(x, 1);
        check(transpose(x), 0);
      }
    }
  }
}

}  // namespace

TEST_CASE("the plain loop gives a product worked by hand") {
  const Tensor a = from_values({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor b = from_values({7, 8, 9, 10, 11, 12}, {3, 2});
  CHECK(triple_loop(a, b).to_vector() == Values{58, 64, 139, 154});
  CHECK(triple_loop(transpose(b), transpose(a)).to_vector() == Values{58, 139, 64, 154});
}

TEST_CASE("every size of tile rounds as the plain loop does, bit for bit") {
  Rng rng(7);
  for (const DType dtype : float_dtypes) {
    for (Index n = 1; n <= 7; ++n) {
      for (const Index m : {1, 2, 4, 8, 16, 24, 32, 48, 64, 70, 272}) {
        for (const Index depth : {1, 3, 70}) {
          const Tensor a = randn({n, depth}, rng, dtype);
          const Tensor b = randn({depth, m}, rng, dtype);
          const Tensor expected = triple_loop(a, b);
          CHECK(same_bits(matmul(a, b), expected));
          // linear() goes through a tile however small the product is.
          CHECK(same_bits(kernels::linear(a, transpose(b), {}, false, false), expected));
        }
      }
    }
  }
}

TEST_CASE("denormal numbers count as 0 in every kernel, large or small, on any thread") {
  // 1e-20 · 1e-20 and 1.5e-38 − 1.4e-38 are both below float32's smallest normal number, 1.2e-38.
  const auto is_zero = [](const Tensor& x) { return same_bits(x, zeros_like(x)); };
  for (const int count : {1, 2}) {
    const Threads threads(count);
    for (const Index size : {2, 100}) {
      const Tensor tiny = full({size, size}, 1e-20);
      CHECK(is_zero(tiny * tiny));
      CHECK(is_zero(matmul(tiny, tiny)));
      for (const bool lasting : {false, true}) {
        CHECK(is_zero(kernels::linear(tiny, tiny, {}, false, lasting)));
      }
      const kernels::LinearGradients grads = kernels::linear_backward(tiny, tiny, {}, tiny);
      CHECK(is_zero(grads.x));
      CHECK(is_zero(grads.weight));
    }
    const Tensor above = full({1}, 1.5e-38);
    const Tensor below = full({1}, -1.4e-38);
    CHECK(is_zero(index_add(above, 0, from_ints({0}), below)));
    CHECK(is_zero(scatter_add(above, 0, from_ints({0}), below)));
  }
}

TEST_CASE("the caller's rounding mode does not reach the kernels") {
  Rng rng(8);
  const Tensor x = randn({150, 150}, rng);
  const auto compute = [&] { return softmax(kernels::linear(x, x, {}, false, false) * x); };
  const Tensor expected = compute();
  for (const int count : {1, 2}) {
    const Threads threads(count);
    std::fesetround(FE_UPWARD);
    const Tensor actual = compute();
    const int mode_after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    CHECK(same_bits(actual, expected));
    CHECK(mode_after == FE_UPWARD);
  }
}

TEST_CASE("linear_backward computes the gradients that are wanted, and no others") {
  Rng rng(9);
  const Tensor x = whole_numbers({400, 5}, rng, DType::float32);
  const Tensor weight = whole_numbers({3, 5}, rng, DType::float32);
  const Tensor grad = whole_numbers({400, 3}, rng, DType::float32);
  const auto frozen = kernels::linear_backward(x, weight, {}, grad, {true, false, false});
  CHECK(equal(frozen.x, triple_loop(grad, weight)));
  CHECK(!frozen.weight.defined());
  CHECK(!frozen.bias.defined());
  const auto first_layer = kernels::linear_backward(x, weight, {}, grad, {.x = false});
  CHECK(!first_layer.x.defined());
  CHECK(equal(first_layer.weight, triple_loop(transpose(grad), x)));
  const auto in_out = kernels::linear_backward(x, laid_out(weight, Layout::transposed), {}, grad);
  CHECK(equal(in_out.weight, first_layer.weight));
  CHECK(transpose(in_out.weight).is_contiguous());
}

TEST_CASE("matmul equals a triple loop around every tile's edge, in every layout") {
  Rng rng(1);
  for (const Index n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 15, 17, 33}) {
    for (const Index m : {1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 49, 65, 133}) {
      check_product(n, rng.integer(1, 20), m, rng);
    }
  }
}

TEST_CASE("matmul equals a triple loop across its blocks of depth, columns and rows") {
  Rng rng(2);
  for (const Index depth : {255, 256, 257, 513, 1100}) check_product(7, depth, 35, rng);
  check_product(35, 260, 421, rng);
  check_product(421, 260, 35, rng);
  check_product(1, 300, 1001, rng);
  check_product(3, 64, 601, rng);  // as keys and values are read when decoding
  check_product(3, 601, 64, rng);
  check_product(5, 130, 2003, rng);
  check_product(37, 3, 20011, rng);
  check_product(2003, 130, 1, rng);
}

TEST_CASE("a product over no terms is zero, and one of no rows or columns is empty") {
  Rng rng(3);
  check_product(7, 0, 35, rng);
  check_product(0, 4, 5, rng);
  check_product(5, 4, 0, rng);
  CHECK(matmul(ones({0, 2, 3}), ones({3, 4})).shape() == Shape{0, 2, 4});
  CHECK(equal(matmul(ones({2, 2, 0}), ones({2, 0, 4})), zeros({2, 2, 4})));
}

TEST_CASE("matmul broadcasts leading axes, and reads broadcast rows and columns") {
  Rng rng(4);
  const Tensor a = whole_numbers({2, 1, 7, 5}, rng, DType::float32);
  const Tensor b = whole_numbers({3, 5, 19}, rng, DType::float32);
  for (const Layout layout : layouts) {
    const Tensor product = matmul(laid_out(a, layout), laid_out(b, layout));
    const Tensor by_one = matmul(laid_out(a, layout), select(b, 0, 0));
    for (Index i = 0; i < 2; ++i) {
      const Tensor left = select(select(a, 0, i), 0, 0);
      CHECK(equal(select(select(by_one, 0, i), 0, 0), triple_loop(left, select(b, 0, 0))));
      for (Index j = 0; j < 3; ++j) {
        CHECK(equal(select(select(product, 0, i), 0, j), triple_loop(left, select(b, 0, j))));
      }
    }
  }
  const Tensor rows = broadcast_to(whole_numbers({37}, rng, DType::float32), {37, 37});
  for (const Tensor& left : {rows, transpose(rows)}) {
    for (const Tensor& right : {rows, transpose(rows)}) {
      CHECK(equal(matmul(left, right), triple_loop(left, right)));
    }
  }
}

TEST_CASE("a row of a product has the same bits whatever rows are beside it") {
  Rng rng(5);
  for (const DType dtype : float_dtypes) {
    const Tensor a = randn({70, 300}, rng, dtype);
    for (const Layout layout : {Layout::dense, Layout::transposed}) {
      const Tensor b = laid_out(randn({300, 150}, rng, dtype), layout);
      const Tensor whole = matmul(a, b);
      for (const Index rows : {1, 2, 5, 9, 17, 33}) {
        CHECK(same_bits(matmul(slice(a, 0, 3, 3 + rows), b), slice(whole, 0, 3, 3 + rows)));
      }
    }
  }
}

TEST_CASE("a NaN in a product reaches its own row and no other") {
  const Tensor a = ones({7, 5});
  a.set_({2, 3}, not_a_number);
  const Tensor finite = isfinite(matmul(a, ones({5, 37})));
  CHECK(sum(finite, 1).to_ints() == Ints{37, 37, 0, 37, 37, 37, 37});
}

TEST_CASE("float32 exp is right to two units in the last place, over its whole range") {
  const Tensor x = (arange(50001, DType::float64) * (175.9 / 50000) - 87.2).to(DType::float32);
  const Values inputs = x.to_vector();
  const Values outputs = exp(x).to_vector();
  double worst = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double error = std::abs(outputs[i] / std::exp(inputs[i]) - 1);
    if (!(error <= worst)) worst = std::isnan(error) ? infinity : error;
  }
  CHECK(worst <= 2 * std::numeric_limits<float>::epsilon());
}

TEST_CASE("exp gives 0, 1, infinity and NaN where it should") {
  for (const DType dtype : float_dtypes) {
    CHECK(exp(tensor({-infinity, -1e30, -1000, 0, 1000, 1e30, infinity}, dtype)).to_vector() ==
          Values{0, 0, 0, 1, infinity, infinity, infinity});
    CHECK(std::isnan(exp(tensor(not_a_number, dtype)).item()));
  }
}

TEST_CASE("softmax and log_softmax equal their formulas") {
  for_each_matrix([](const Tensor& x, int axis) {
    const Tensor expected = by_lines(x, axis, plain_log_softmax);
    CHECK(difference(log_softmax(x, axis), expected) < rounding(x.dtype()));
    CHECK(difference(log(softmax(x, axis)), expected) < rounding(x.dtype()));
  });
}

TEST_CASE("reductions equal plain loops") {
  for_each_matrix([](const Tensor& x, int axis) {
    const Tensor sums = by_lines(x, axis, [](const Values& line) {
      return Values{std::accumulate(line.begin(), line.end(), 0.0)};
    });
    const auto largest = [](const Values& line) { return Values{std::ranges::max(line)}; };
    const auto smallest = [](const Values& line) { return Values{std::ranges::min(line)}; };
    CHECK(difference(sum(x, axis, true), sums) == 0);
    CHECK(difference(mean(x, axis, true), sums / x.size(axis)) < rounding(x.dtype()));
    CHECK(difference(amax(x, axis, true), by_lines(x, axis, largest)) == 0);
    CHECK(difference(amin(x, axis, true), by_lines(x, axis, smallest)) == 0);
    const Values each = x.to_vector();
    CHECK(sum(x).item() == std::accumulate(each.begin(), each.end(), 0.0));
    const double squares = std::inner_product(each.begin(), each.end(), each.begin(), 0.0);
    CHECK(norm(x).item() == doctest::Approx(std::sqrt(squares)).epsilon(1e-6));
  });
}

TEST_CASE("topk and argmax equal a stable sort, ties included") {
  for_each_matrix([](const Tensor& x, int axis) {
    const Tensor order = by_lines(x, axis, positions_by_size).to(DType::int32);
    CHECK(equal(argmax(x, axis, true), slice(order, axis, 0, 1)));
    for (const Index k : {Index{1}, std::min<Index>(5, x.size(axis)), x.size(axis)}) {
      const TopK top = topk(x, k, axis);
      CHECK(equal(top.indices, slice(order, axis, 0, k)));
      CHECK(equal(top.values, gather(x, axis, top.indices)));
    }
  });
}

TEST_CASE("tensors that are made and freed in any order keep their own numbers") {
  Rng rng(10);
  std::vector<Tensor> live(24);
  std::vector<double> filled_with(live.size());
  for (int turn = 1; turn <= 300; ++turn) {
    const auto place = static_cast<std::size_t>(rng.integer(0, std::ssize(live)));
    if (live[place].defined()) CHECK(all(live[place] == filled_with[place]));
    live[place] = Tensor();
    if (turn % 50 == 0) kernels::release_unused_regions();
    const Index scale = Index{1} << rng.integer(11, turn % 20 == 0 ? 20 : 15);
    live[place] = full({rng.integer(scale, 2 * scale)}, turn);
    filled_with[place] = turn;
  }
}

TEST_CASE("a long float32 sum does not drift") {
  const Tensor tenths = full({1 << 20}, 0.1);
  const double exact = static_cast<double>(0.1F) * (1 << 20);
  CHECK(sum(tenths).item() == doctest::Approx(exact).epsilon(1e-6));
  CHECK(sum(reshape(tenths, {-1, 2}), 0).at({1}) == doctest::Approx(exact / 2).epsilon(1e-6));
}

TEST_CASE("tensor operations give the same bits on any number of threads") {
  for (const DType dtype : float_dtypes) {
    check_any_thread_count([&] {
      Rng rng(6);
      const Tensor x = randn({301, 523}, rng, dtype);
      const Tensor y = rand({523, 301}, rng, dtype);
      const Tensor rows = randint(0, 301, {301}, rng);
      const Tensor columns = randint(0, 523, {301, 523}, rng);
      return std::vector{x,
                         y,
                         bernoulli({301, 523}, 0.3, rng),
                         matmul(x, y),
                         matmul(slice(x, 0, 0, 5), transpose(x)),
                         matmul(reshape(x, {7, 43, 523}), reshape(y, {7, 523, 43})),
                         tanh(x * transpose(y) + exp(x)),
                         exp(x * 40) * 1e-30,  // reaches denormal numbers
                         softmax(x),
                         log_softmax(x, 0),
                         sum(x),
                         sum(x, 0),
                         mean(x, 1),
                         norm(x),
                         argmax(x, -1),
                         topk(x, 5).indices,
                         index_select(x, 0, rows),
                         index_add(x, 0, rows, x),
                         scatter_add(x, 1, columns, x)};
    });
  }
}
