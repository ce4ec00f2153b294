// The metrics against sacreBLEU and jiwer, which data/evaluate/make_reference.py asked, and the
// warnings about text that makes results misleading.
#include "text/metrics.hpp"

#include <nlohmann/json.hpp>

#include "tests/support.hpp"
#include "text/warnings.hpp"

using namespace heed::text;
using doctest::Approx;

TEST_CASE("all scores are sacreBLEU's and jiwer's, with one reference or several") {
  using Lines = std::vector<std::string>;
  const auto sets =
      nlohmann::json::parse(heed::testing::bytes_of(HEED_TEST_DATA "/evaluate/reference.json"));
  REQUIRE(sets.size() == 12);
  for (const auto& item : sets.items()) {
    CAPTURE(item.key());
    const auto hypotheses = item.value()["hypotheses"].get<Lines>();
    const auto references = item.value()["references"].get<std::vector<Lines>>();
    const auto expected = [&](const char* name) {
      return Approx(item.value()[name].get<double>()).epsilon(1e-10);
    };
    const Scores scores = corpus_scores(hypotheses, references);
    CHECK(scores.bleu == expected("13a"));
    CHECK(scores.chrf == expected("chrf"));
    CHECK(scores.wer == expected("wer"));
    CHECK(scores.cer == expected("cer"));
    CHECK(corpus_scores(hypotheses, references, BleuTokenizer::zh).bleu == expected("zh"));
    CHECK(corpus_scores(hypotheses, references, BleuTokenizer::character).bleu == expected("char"));
    CHECK(corpus_scores(hypotheses, references, BleuTokenizer::none).bleu == expected("none"));
  }
}

TEST_CASE("an error rate is the edits over the reference's length") {
  CHECK(character_error_rate({"kitten"}, {"sitting"}) == Approx(100.0 * 3 / 7));
  CHECK(word_error_rate({"a x c", "d"}, {"a b c", "d e"}) == Approx(100.0 * 2 / 5));
  CHECK(word_error_rate({}, {}) == 0);
  // Around the 64 rows that are filled at once: one deletion at the start, one insertion at the
  // end.
  for (const int length : {63, 64, 65, 128, 129, 3000}) {
    std::string text;
    for (int i = 0; i <= length; ++i) text += static_cast<char>('a' + i % 7);
    CHECK(character_error_rate({text.substr(0, length)}, {text.substr(1)}) ==
          Approx(200.0 / length));
  }
}

TEST_CASE("any reference gives an exact match, and every set must be complete") {
  CHECK(corpus_scores({"a", "b", "c", "d"}, {{"a", "x", "c", "x"}, {"x", "b", "c", "x"}}).exact ==
        75);
  CHECK_ERROR(corpus_scores({"a"}, {}), "at least one set of references");
  CHECK_ERROR(corpus_scores({"a"}, {{"a"}, {"a", "b"}}), "1 hypotheses but 2 references");
  CHECK_ERROR(word_error_rate({"a"}, {}), "1 hypotheses but 0 references");
}

TEST_CASE("subword markers and tables get a warning, and ordinary sentences none") {
  const auto warns = [](const std::vector<std::string>& lines, const char* part) {
    const std::vector<std::string> warnings = scoring_warnings(lines);
    return warnings.size() == 1 && warnings[0].find(part) != std::string::npos;
  };
  CHECK(warns({"a sto@@ rm", "rain", "sto@@"}, "@@ is in 2 of 3 lines"));
  CHECK(warns({"▁a ▁sto rm"}, "▁"));
  CHECK(warns({"␣a ␣sto rm"}, "␣"));
  CHECK(warns({"Go.\tGeh.", "", "Hi.\tHallo."}, "table"));
  CHECK(warns({"Go. ||| Geh."}, "table"));
  CHECK(warns({"Go.,Geh.", "Hi.,Hallo.", "Yes, sir.;Jawohl."}, "table"));
  CHECK(scoring_warnings({"a stray\ttab, 1,000", "a@@b, c", "yes; no"}).empty());
  CHECK(scoring_warnings({}).empty());
}

TEST_CASE("a script without spaces gets a warning, unless the tokenizer suits it") {
  using enum BleuTokenizer;
  const auto advice = [](const char* reference, BleuTokenizer tokenizer) {
    const std::string warning = bleu_tokenizer_warning({reference}, tokenizer).value_or("");
    return warning.substr(std::min(warning.find("--"), warning.size()));
  };
  CHECK(advice("他昨天买了三本新书。", v13a) == "--tokenize zh");
  CHECK(advice("他昨天买了三本新书。", none) == "--tokenize zh");
  CHECK(advice("他昨天买了三本新书。", zh).empty());
  CHECK(advice("他 昨天 买 了 三 本 新书 。", none).empty());
  CHECK(advice("彼は昨日本を買いました。", zh) == "--tokenize char");
  CHECK(advice("彼は昨日本を買いました。", character).empty());
  CHECK(advice("ฉันชอบกินข้าว", v13a) == "--tokenize char");
  CHECK(advice("The word 注意 means attention.", v13a).empty());
  CHECK(advice("그는 어제 책을 샀다.", v13a).empty());
}

TEST_CASE("unknown characters are named, and a no-break space even if it has a token") {
  const Tokenizer tokenizer = Tokenizer::learn({"a bé\u202Fc"}, 300);
  const auto warning = [&](const char* sentence) {
    return character_warning(tokenizer, tokenizer.encode(sentence)).value_or("");
  };
  CHECK(warning("é cab").empty());
  CHECK(warning("a A水 A").find("(U+0041), ") != std::string::npos);
  CHECK(warning("a A水 A").find("(U+6C34), so") != std::string::npos);
  CHECK(warning("uvwxyz").find("(U+0079), and others") != std::string::npos);
  CHECK(warning("a\u00A0b").starts_with("training never saw a no-break space (U+00A0)"));
  CHECK(warning("a\u202Fb").find("a no-break space (U+202F) as a space") != std::string::npos);
}
