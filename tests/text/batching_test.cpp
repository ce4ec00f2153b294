#include "text/batching.hpp"

#include <algorithm>
#include <set>

#include "tests/support.hpp"

using namespace heed;
using namespace heed::text;

namespace {

using Plan = std::vector<std::vector<Index>>;

std::vector<TokenPair> random_pairs(int count) {
  Rng rng(1);
  std::vector<TokenPair> pairs(count);
  for (TokenPair& pair : pairs) pair = {Ids(rng.integer(0, 12), 5), Ids(rng.integer(0, 12), 6)};
  return pairs;
}

Plan plan_for(const std::vector<TokenPair>& pairs, Index batch_tokens, int seed) {
  Rng rng(seed);
  return plan_batches(pairs, batch_tokens, rng);
}

}  // namespace

TEST_CASE("a batch holds source <eos>, <bos> target and target <eos>, padded") {
  const std::vector<TokenPair> pairs = {{{5, 6, 7}, {8}}, {{9}, {}}, {{5}, {6, 7}}};
  const Batch batch = make_batch(pairs, {2, 0});
  CHECK(batch.source.dtype() == DType::int32);
  CHECK(batch.source.shape() == Shape{2, 4});
  CHECK(batch.source.to_ints() == Ids{5, 2, 0, 0, 5, 6, 7, 2});
  CHECK(batch.target_in.to_ints() == Ids{1, 6, 7, 1, 8, 0});
  CHECK(batch.target_out.to_ints() == Ids{6, 7, 2, 8, 2, 0});
  CHECK(batch.target_tokens == 5);
  CHECK(make_batch(pairs).target_tokens == 6);
}

TEST_CASE("every pair is in one batch, and sentences × longest side is within the budget") {
  const std::vector<TokenPair> pairs = random_pairs(500);
  for (const Index budget : {12, 50, 333, 100'000}) {
    std::vector<int> uses(pairs.size());
    for (const std::vector<Index>& chosen : plan_for(pairs, budget, 2)) {
      const Batch batch = make_batch(pairs, chosen);
      REQUIRE(std::max(batch.source.numel(), batch.target_in.numel()) <= budget);
      for (const Index position : chosen) ++uses[position];
    }
    CHECK(uses == std::vector<int>(pairs.size(), 1));
  }
}

TEST_CASE("batches are as full as the budget allows, and a pair beyond it goes alone") {
  std::vector<TokenPair> pairs(12, {Ids(4, 5), Ids(2, 6)});  // 5 tokens with <eos>
  pairs.push_back({Ids(1, 5), Ids(99, 6)});
  std::multiset<std::size_t> sizes;
  for (const std::vector<Index>& chosen : plan_for(pairs, 20, 3)) sizes.insert(chosen.size());
  CHECK(sizes == std::multiset<std::size_t>{1, 4, 4, 4});
}

TEST_CASE("pairs are matched on their shorter side too") {
  std::vector<TokenPair> pairs;
  for (int i = 0; i < 8; ++i) {
    pairs.insert(pairs.end(),
                 {{Ids(9, 5), Ids(2, 6)}, {Ids(2, 5), Ids(9, 6)}, {Ids(9, 5), Ids(9, 6)}});
  }
  for (const std::vector<Index>& chosen : plan_for(pairs, 40, 4)) {
    const Batch batch = make_batch(pairs, chosen);
    CHECK(std::ranges::count(batch.source.to_ints(), pad_id) == 0);
    CHECK(std::ranges::count(batch.target_out.to_ints(), pad_id) == 0);
  }
}

TEST_CASE("a seed fixes the batches; another gives as many, with other members") {
  const std::vector<TokenPair> pairs = random_pairs(2000);
  const auto memberships = [&](int seed) {
    std::set<std::set<Index>> batches;
    for (const auto& chosen : plan_for(pairs, 200, seed))
      batches.emplace(chosen.begin(), chosen.end());
    return batches;
  };
  CHECK(plan_for(pairs, 200, 5) == plan_for(pairs, 200, 5));
  CHECK(memberships(5).size() == memberships(6).size());
  CHECK(memberships(5) != memberships(6));
}

TEST_CASE("batching refuses a budget of 0, no pairs and a position out of range") {
  CHECK(plan_for({}, 10, 1).empty());
  CHECK_ERROR(plan_for(random_pairs(3), 0, 1), "batch_tokens must be at least 1, but is 0");
  CHECK_ERROR(make_batch(random_pairs(0)), "at least one pair");
  CHECK_ERROR(make_batch(random_pairs(3), {3}), "no pair 3 among 3");
}
