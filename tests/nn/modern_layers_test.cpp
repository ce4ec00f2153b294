// The layers that language models add, on cases small enough to check on paper.
#include <cmath>

#include "nn/gated_feed_forward.hpp"
#include "nn/grouped_attention.hpp"
#include "nn/rms_norm.hpp"
#include "nn/rotary.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::nn;
using namespace heed::testing;

TEST_CASE("RMSNorm divides by the root mean square, and does not centre") {
  CHECK(RMSNorm(4, 0)(tensor({1, 0, 0, 0})).value().to_vector() == Values{2, 0, 0, 0});
  // The mean square is 12.5, and ε goes inside the root.
  const Variable y = rms_norm(tensor({3, 4}), tensor({1, 2}), 3.5);
  CHECK(y.value().to_vector() == Values{0.75, 2});
  CHECK_ERROR(RMSNorm(3)(ones({2})), "must match the weight [3]");
  CHECK_ERROR(RMSNorm(ones({2, 2})), "must be a vector");
}

TEST_CASE("rotary positions pair column i with column i + d/2") {
  const Variable turned = rotate(tensor({{1, 2, 3, 4}, {1, 2, 3, 4}}), rotary_positions(2, 4));
  CHECK(difference(turned.value(), tensor({{1, 2, 3, 4}, {-1.9841, 1.9599, 2.4624, 4.0198}})) <
        2e-5);
  CHECK_ERROR(rotary_positions(2, 5), "must be even, not 5");
  CHECK_ERROR(rotate(ones({3, 4}), rotary_positions(2, 4)), "got [3, 4] and rotations [2, 2]");
}

TEST_CASE("after rotation, a score depends only on the distance between query and key") {
  Rng rng(1);
  const Tensor query = randn({1, 8}, rng);
  const Tensor key = randn({1, 8}, rng);
  const auto score = [&](Index i, Index j) {
    return sum(rotate(query, rotary_positions(1, 8, i)) * rotate(key, rotary_positions(1, 8, j)))
        .item();
  };
  CHECK(std::abs(score(5, 2) - score(100003, 100000)) < 1e-5);
  CHECK(std::abs(score(5, 2) - score(2, 5)) > 0.01);
}

TEST_CASE("the gated feed-forward applies SiLU to the gate alone") {
  const auto times = [](double factor) { return Linear(full({1, 1}, factor), Tensor()); };
  const GatedFeedForward layer(times(2), times(3), times(5));
  CHECK(layer(tensor({1})).item() == doctest::Approx(5 * 3 * 2 / (1 + std::exp(-2.0))));
  CHECK_ERROR(swiglu(ones({2}), ones({1})), "the shapes [2] and [1] differ");
}

TEST_CASE("of 9 query heads and 3 key/value heads, head h reads head h / 3") {
  const Tensor values = reshape(tensor({10, 20, 30}), {3, 1, 1});
  const Attended heads = grouped_query_attention(ones({9, 1, 2}), ones({3, 1, 2}), values);
  CHECK(heads.context.value().to_vector() == Values{10, 10, 10, 20, 20, 20, 30, 30, 30});
  CHECK_ERROR(grouped_query_attention(ones({8, 1, 2}), ones({3, 1, 2}), values),
              "kv_heads divides heads");
}

TEST_CASE("a weight stored as [in, out] is not taken for [out, in]") {
  const Tensor weight = tensor({{1, 2}, {3, 4}});
  const Tensor x = tensor({1, 0});
  CHECK(Linear(weight, Tensor(), WeightLayout::in_out)(x).value().to_vector() == Values{1, 2});
  CHECK(Linear(weight, Tensor())(x).value().to_vector() == Values{1, 3});
}

TEST_CASE("LoRA adds (alpha / rank) B A to the weight, in every copy of the layer") {
  for (const WeightLayout layout : {WeightLayout::out_in, WeightLayout::in_out}) {
    Rng rng(1);
    Linear layer(zeros({2, 2}), tensor({1, -20}), layout);
    const Linear copy = layer;
    layer.add_lora(1, 2, rng);
    const Tensor x = tensor({1, 0});
    CHECK(copy(x).value().to_vector() == Values{1, -20});

    layer.state_dict().at("lora_A.weight").copy_(tensor({{1, 2}}));
    layer.state_dict().at("lora_B.weight").copy_(tensor({{3}, {4}}));
    CHECK(copy.merged_weight().to_vector() ==
          (layout == WeightLayout::out_in ? Values{6, 12, 8, 16} : Values{6, 8, 12, 16}));
    CHECK(copy(x).value().to_vector() == Values{7, -12});
    CHECK(copy.with_relu(x).value().to_vector() == Values{7, 0});
    CHECK(Linear(copy.merged_weight(), copy.bias().value(), layout)(x).value().to_vector() ==
          Values{7, -12});
    CHECK(copy.weight().is_frozen());
    CHECK(copy.bias().is_frozen());
    CHECK_ERROR(layer.add_lora(1, 2, rng), "already has an adapter");
  }
}
