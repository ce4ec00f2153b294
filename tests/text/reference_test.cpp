// heed against Hugging Face's `tokenizers` and sacreBLEU. data/text/make_reference.py asked them.
#include <cmath>

#include <nlohmann/json.hpp>

#include "tests/support.hpp"
#include "text/metrics.hpp"
#include "text/tokenizer.hpp"

using namespace heed::text;
using heed::testing::bytes_of;
using nlohmann::json;

namespace {

using Strings = std::vector<std::string>;

constexpr const char* their_tokenizer = HEED_TEST_DATA "/text/tokenizer.json";

json reference(const std::string& part) {
  return json::parse(bytes_of(HEED_TEST_DATA "/text/reference.json")).at(part);
}

}  // namespace

TEST_CASE("the learnt tokenizer.json is the one that `tokenizers` writes, byte for byte") {
  const json expected = reference("tokenizer");
  const auto learnt =
      Tokenizer::learn(expected["lines"].get<Strings>(), expected["vocab_size"].get<int>());
  CHECK(learnt.to_json() == bytes_of(their_tokenizer));
}

TEST_CASE("a file from `tokenizers` gives the ids that it gives there") {
  const json expected = reference("tokenizer")["ids"];
  REQUIRE(expected.size() > 20);
  const Tokenizer tokenizer = Tokenizer::load(their_tokenizer);
  for (const auto& item : expected.items()) {
    CHECK_MESSAGE(tokenizer.encode(item.key()) == item.value().get<Ids>(), item.key());
  }
}

TEST_CASE("BLEU and chrF are sacreBLEU's on German, Chinese, and empty and short lines") {
  const json sets = reference("metrics");
  REQUIRE(sets.size() == 7);
  for (const auto& item : sets.items()) {
    CAPTURE(item.key());
    const json& set = item.value();
    const auto hypotheses = set["hypotheses"].get<Strings>();
    const auto references = set["references"].get<Strings>();
    const auto expected = [&](const char* name) {
      return doctest::Approx(set[name].get<double>());
    };
    CHECK(bleu(hypotheses, references) == expected("13a"));
    CHECK(bleu(hypotheses, references, BleuTokenizer::zh) == expected("zh"));
    CHECK(bleu(hypotheses, references, BleuTokenizer::none) == expected("none"));
    CHECK(chrf(hypotheses, references) == expected("chrf"));
  }
}

TEST_CASE("BLEU is the mean of four precisions, times a penalty for brevity") {
  // 4 of 5 words, 3 of 4 pairs, 2 of 3 triples, 1 of 2 runs of four; 5 words for 6.
  const double expected = 100 * std::pow(0.8 * 0.75 * (2.0 / 3) * 0.5, 0.25) * std::exp(1 - 1.2);
  CHECK(bleu({"a b c d x"}, {"a b c d e f"}) == doctest::Approx(expected));
}

TEST_CASE("exact match is the percentage of equal lines") {
  CHECK(exact_match({"a", "b", "", "D"}, {"a", "x", "", "d"}) == 50);
}

TEST_CASE("no sentences score 0, and unequal numbers of them are refused") {
  CHECK(bleu({}, {}) == 0);
  CHECK(chrf({}, {}) == 0);
  CHECK(exact_match({}, {}) == 0);
  CHECK_ERROR(bleu({"a"}, {}), "1 hypotheses but 0 references");
  CHECK_ERROR(chrf({}, {"a"}), "0 hypotheses but 1 references");
  CHECK_ERROR(exact_match({"a"}, {}), "1 hypotheses but 0 references");
}
