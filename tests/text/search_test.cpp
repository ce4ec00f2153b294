#include "text/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "tensor/ops.hpp"
#include "tests/support.hpp"

using namespace heed;
using namespace heed::text;
using doctest::Approx;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Tokens 0 and 1 are words and 2 ends the sentence, which is certain after any prefix not listed.
NextToken table(std::map<Ids, std::vector<double>> probabilities) {
  return [probabilities = std::move(probabilities)](const Ids& prefix) {
    const auto found = probabilities.find(prefix);
    std::vector<double> row =
        found == probabilities.end() ? std::vector{0.0, 0.0, 1.0} : found->second;
    for (double& p : row) p = std::log(p);
    return from_values(row, {-1}, DType::float64);
  };
}

NextToken always(const std::vector<double>& log_probs) {
  return [=](const Ids& /*prefix*/) { return from_values(log_probs); };
}

/// A model whose every prefix has its own random distribution.
NextToken random_model(int seed, Index vocabulary) {
  return [=](const Ids& prefix) {
    Rng rng(seed);
    for (const int token : prefix) rng = rng.fork(token);
    return log_softmax(randn({vocabulary}, rng, DType::float64));
  };
}

/// Scores every output there is.
void enumerate(const NextToken& next, const SearchOptions& options, const Ids& prefix, double sum,
               std::map<double, Ids, std::greater<>>& outputs) {
  const std::vector<double> log_probs = next(prefix).to_vector();
  const int length = static_cast<int>(prefix.size()) + 1;
  for (int token = 0; token < std::ssize(log_probs); ++token) {
    if (std::ranges::count(options.banned, token) > 0) continue;
    if (token == eos_id && std::ssize(prefix) < options.min_length) continue;
    Ids tokens = prefix;
    if (token != eos_id) tokens.push_back(token);
    if (token == eos_id || length == options.max_length) {
      outputs[(sum + log_probs[token]) / std::pow(length, options.alpha)] = tokens;
    } else {
      enumerate(next, options, tokens, sum + log_probs[token], outputs);
    }
  }
}

Ids best(const NextToken& next, const SearchOptions& options) {
  return beam_search(next, options).hypotheses.at(0).tokens;
}

std::vector<std::pair<Ids, double>> ranking(const SearchResult& result) {
  std::vector<std::pair<Ids, double>> all;
  all.reserve(result.hypotheses.size());
  for (const Hypothesis& each : result.hypotheses) all.emplace_back(each.tokens, each.score);
  return all;
}

/// Greedy takes 0 (0.6) and ends at 0.6 · 0.4 = 0.24; 1 ends at 0.4 · 0.9 = 0.36.
NextToken garden_path() {
  return table({{{}, {0.6, 0.4, 0}}, {{0}, {0.35, 0.25, 0.4}}, {{1}, {0.06, 0.04, 0.9}}});
}

}  // namespace

TEST_CASE("a beam of width 1 takes the likeliest token at each step") {
  for (int seed = 0; seed < 20; ++seed) {
    const NextToken model = random_model(seed, 6);
    Ids expected;
    while (expected.size() < 8) {
      const int token = argmax(model(expected), -1).to_ints()[0];
      if (token == eos_id) break;
      expected.push_back(token);
    }
    CHECK(best(model, {.beam = 1, .max_length = 8}) == expected);
    CHECK(greedy_search(model, {.max_length = 8}).tokens == expected);
  }
}

TEST_CASE("a wide enough beam ranks all outputs as exhaustive search does") {
  Rng rng(1);
  for (int seed = 0; seed < 30; ++seed) {
    const NextToken model = random_model(seed, 4);
    const SearchOptions options = {.beam = 121,  // 1 + 3 + 9 + 27 that end, and 81 cut off
                                   .alpha = rng.uniform() * 1.5,
                                   .n_best = 121,
                                   .min_length = static_cast<int>(rng.integer(0, 3)),
                                   .max_length = static_cast<int>(rng.integer(1, 5)),
                                   .banned = seed % 2 == 0 ? Ids{} : Ids{1}};
    std::map<double, Ids, std::greater<>> outputs;
    enumerate(model, options, {}, 0, outputs);
    const std::vector<Hypothesis> found = beam_search(model, options).hypotheses;
    REQUIRE(found.size() == outputs.size());
    auto expected = outputs.begin();
    for (const Hypothesis& hypothesis : found) {
      REQUIRE(hypothesis.tokens == expected->second);
      REQUIRE(hypothesis.score == Approx((expected++)->first));
    }
  }
}

TEST_CASE("greedy search loses to a beam of 2 when the best first token leads nowhere") {
  const Hypothesis greedy = greedy_search(garden_path());
  CHECK(greedy.tokens == Ids{0});
  CHECK(std::exp(greedy.log_prob) == Approx(0.24));
  const Hypothesis beam = beam_search(garden_path(), {.beam = 2}).hypotheses.at(0);
  CHECK(beam.tokens == Ids{1});
  CHECK(beam.length == 2);
  CHECK(std::exp(beam.log_prob) == Approx(0.36));
}

TEST_CASE("a beam of 3 keeps the best 3 of 30,000 continuations") {
  const NextToken model = random_model(1, 10'000);
  const auto found = beam_search(model, {.beam = 3, .n_best = 3, .min_length = 2, .max_length = 2});
  const TopK first = topk(model({}), 3);
  std::vector<double> sums;
  for (const int token : first.indices.to_ints()) {
    for (const double sum : (model({token}) + model({}).at({token})).to_vector())
      sums.push_back(sum);
  }
  REQUIRE(sums.size() == 30'000);
  std::partial_sort(sums.begin(), sums.begin() + 3, sums.end(), std::greater<>());
  for (int i = 0; i < 3; ++i) CHECK(found.hypotheses.at(i).log_prob == Approx(sums[i]));
}

TEST_CASE("sums of logs still rank outputs whose products are 0 in float32") {
  const SearchResult result = beam_search(always({std::log(0.3), std::log(0.2), -infinity}),
                                          {.beam = 2, .n_best = 2, .max_length = 100});
  REQUIRE(result.hypotheses.size() == 2);
  for (const Hypothesis& hypothesis : result.hypotheses) {
    float product = 1;
    for (const int token : hypothesis.tokens) product *= token == 0 ? 0.3F : 0.2F;
    CHECK(product == 0);
  }
  CHECK(result.hypotheses[0].log_prob == Approx(100 * std::log(0.3)));
  CHECK(result.hypotheses[1].log_prob == Approx(99 * std::log(0.3) + std::log(0.2)));
}

TEST_CASE("α = 0 stops at once with p = 0.55, and α = 1 picks 7 tokens with p = 0.45") {
  std::map<Ids, std::vector<double>> probabilities = {{{}, {0.45, 0, 0.55}}};
  for (int length = 1; length < 6; ++length) probabilities[Ids(length, 0)] = {1, 0, 0};
  CHECK(best(table(probabilities), {.beam = 2, .alpha = 0}).empty());
  const Hypothesis longer = beam_search(table(probabilities), {.beam = 2}).hypotheses.at(0);
  CHECK(longer.tokens == Ids(6, 0));
  CHECK(longer.score == Approx(std::log(0.45) / 7));
}

TEST_CASE("a beam wider than the vocabulary has distinct hypotheses, none past its end token") {
  const auto found = beam_search(random_model(2, 3), {.beam = 10, .n_best = 99, .max_length = 6});
  std::set<Ids> distinct;
  for (const Hypothesis& hypothesis : found.hypotheses) {
    CHECK(std::ranges::count(hypothesis.tokens, eos_id) == 0);
    distinct.insert(hypothesis.tokens);
  }
  CHECK(found.hypotheses.size() == 10);
  CHECK(distinct.size() == 10);
}

TEST_CASE("banned tokens and an early end are passed over, however likely") {
  const NextToken model = always({-1, -2, -3, -5, -4});
  const Hypothesis found = greedy_search(model, {.min_length = 2, .banned = {1, 0}});
  CHECK(found.tokens == Ids{4, 4});
  CHECK(found.log_prob == -11);  // what is left is not scaled up
  CHECK(greedy_search(model, {.end_token = 0}).tokens.empty());
  CHECK(greedy_search(model, {.max_length = 3}).length == 3);
}

TEST_CASE("a token with NaN or an infinite score is never chosen") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK(best(always({nan, infinity, -infinity, nan, -9, -7}), {.beam = 1, .max_length = 2}) ==
        Ids{5, 5});
  CHECK(beam_search(always({nan, nan, nan})).hypotheses.empty());
  CHECK(beam_search(always({-infinity, -infinity, -infinity})).hypotheses.empty());
  CHECK_ERROR(greedy_search(always({nan, nan, nan})), "every token is banned, −∞ or NaN");
}

TEST_CASE("a sentence gives the same result in a batch, with a cache that follows the parents") {
  const std::vector<int> max_lengths = {2, 9, 1, 6};
  SearchOptions options = {.beam = 3, .n_best = 3};
  std::vector<std::pair<int, Ids>> cache = {{0, {}}, {1, {}}, {2, {}}, {3, {}}};
  const auto next = [&](const Beams& beams) {
    const std::vector<std::pair<int, Ids>> before = std::exchange(cache, {});
    std::vector<Tensor> rows;
    for (std::size_t row = 0; row < beams.parents.size(); ++row) {
      auto& [sentence, prefix] = cache.emplace_back(before.at(beams.parents[row]));
      if (!beams.prefixes[row].empty()) prefix.push_back(beams.prefixes[row].back());
      REQUIRE(sentence == beams.sentences[row]);
      REQUIRE(prefix == beams.prefixes[row]);
      REQUIRE(std::ssize(prefix) < max_lengths[sentence]);  // a finished sentence has no rows
      rows.push_back(random_model(sentence, 7)(prefix));
    }
    return stack(rows);
  };
  const std::vector<SearchResult> results = beam_search_batch(next, max_lengths, options);
  for (int sentence = 0; sentence < 4; ++sentence) {
    options.max_length = max_lengths[sentence];
    CHECK(ranking(results.at(sentence)) ==
          ranking(beam_search(random_model(sentence, 7), options)));
  }
  CHECK(beam_search_batch(next, {}).empty());
}

TEST_CASE("the tree shows what was kept, finished and pruned, and changes no result") {
  const SearchResult result = beam_search(garden_path(), {.beam = 2, .record_tree = true});
  std::vector<std::string> nodes;
  for (const std::vector<SearchNode>& step : result.tree) {
    for (const SearchNode& node : step) {
      nodes.push_back(fmt::format("{} {} {:.2f} {:.2f} {}", node.parent, node.token,
                                  std::exp(node.token_log_prob), std::exp(node.log_prob),
                                  "KPF"[static_cast<int>(node.fate)]));
    }
  }
  CHECK(result.tree.size() == 2);
  CHECK(nodes == std::vector<std::string>{"-1 0 0.60 0.60 K", "-1 1 0.40 0.40 K", "1 2 0.90 0.36 F",
                                          "0 2 0.40 0.24 F", "0 0 0.35 0.21 P", "0 1 0.25 0.15 P"});
  const NextToken model = random_model(3, 9);
  CHECK(ranking(beam_search(model, {.n_best = 5, .record_tree = true})) ==
        ranking(beam_search(model, {.n_best = 5})));
  CHECK(beam_search(model).tree.empty());
}

TEST_CASE("search refuses a wrong option or shape, with its value") {
  const NextToken model = always({-1, -1, -1});
  CHECK_ERROR(beam_search(model, {.beam = 0}), "from 1 to 1000, but is 0");
  CHECK_ERROR(beam_search(model, {.beam = 1001}), "from 1 to 1000, but is 1001");
  CHECK_ERROR(beam_search(model, {.alpha = std::nan("")}), "alpha must be");
  CHECK_ERROR(beam_search(model, {.n_best = 0}), "n_best must be");
  CHECK_ERROR(beam_search(model, {.max_length = 0}), "max_length must be");
  CHECK_ERROR(beam_search(model, {.banned = {3}}), "banned token 3 is outside the vocabulary of 3");
  CHECK_ERROR(beam_search(always({-1, -1})), "end_token 2 is outside");
  CHECK_ERROR(beam_search([](const Ids&) { return zeros({1, 3}); }), "but got [1, 3]");
  CHECK_ERROR(beam_search_batch([](const Beams&) { return zeros({1, 3}); }, {5, 5}),
              "shape [2, vocabulary], but got [1, 3]");
}
