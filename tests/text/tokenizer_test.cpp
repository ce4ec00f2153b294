#include "text/tokenizer.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "tensor/threads.hpp"
#include "tests/support.hpp"

using namespace heed;
using namespace heed::text;

namespace {

using Strings = std::vector<std::string>;

/// Ids 259 to 262 are " ", "a", "b", "c"; 263 to 265 are "bc", "ab", " a".
Tokenizer small() {
  return Tokenizer(
      {.alphabet = {" ", "a", "b", "c"}, .merges = {{"b", "c"}, {"a", "b"}, {" ", "a"}}});
}

Strings random_lines(int count, Rng rng) {
  const Strings pieces = {"a",  "b",      "ab", " ",  " ",  "\t",    "\n",     "7", "\"",
                          "\\", "\u0301", "é",  "中", "😀", "<eos>", "<0x41>", "▁", {'\0'}};
  Strings lines(count);
  for (std::string& line : lines) {
    for (Index n = rng.integer(0, 16); n > 0; --n)
      line += pieces[rng.integer(0, std::ssize(pieces))];
  }
  return lines;
}

/// small(), read from JSON in which `from` has become `to`.
Tokenizer edited(std::string_view from, std::string_view to) {
  std::string json = small().to_json();
  const std::size_t at = json.find(from);
  REQUIRE(at != std::string::npos);
  return Tokenizer::from_json(json.replace(at, from.size(), to), "t.json");
}

}  // namespace

TEST_CASE("the earliest merge is applied first, not the leftmost") {
  CHECK(small().tokens(small().encode("cabc")) == Strings{" ", "c", "a", "bc"});
  CHECK(small().encode("ab a") == Ids{259, 264, 265});
  CHECK(small().encode("").empty());
}

TEST_CASE("an unknown character is spelt in bytes") {
  CHECK(small().tokens(small().encode("é")) == Strings{" ", "<0xC3>", "<0xA9>"});
}

TEST_CASE("unknown characters are listed once each, in order") {
  CHECK(small().unknown_characters("ab c").empty());
  CHECK(small().unknown_characters("é a\u00A0bé\xFF") == Strings{"é", "\u00A0", "\uFFFD"});
}

TEST_CASE("the names of special tokens are encoded as text and decoded exactly") {
  const std::string text = "a@@ b c▁d <eos> <0x41>";
  for (const Tokenizer& tokenizer : {small(), Tokenizer::learn({text, text}, 1000)}) {
    const Ids ids = tokenizer.encode(text);
    CHECK(std::ranges::min(ids) > eos_id);
    CHECK(tokenizer.decode(ids) == text);
  }
}

TEST_CASE("any text comes back from its ids, with dropout too") {
  Rng rng(3);
  for (const int lines_learnt : {0, 2, 200}) {
    const Tokenizer tokenizer = Tokenizer::learn(random_lines(lines_learnt, Rng(1)), 400);
    for (const std::string& line : random_lines(500, Rng(2))) {
      REQUIRE(tokenizer.decode(tokenizer.encode(line)) == line);
      REQUIRE(tokenizer.decode(tokenizer.encode(line, 0.3, rng)) == line);
    }
  }
}

TEST_CASE("decoding drops special tokens, and marks bytes that are not UTF-8") {
  CHECK(small().decode({bos_id, 265, 3 + 0xE4, 3 + 0xB8, 261, eos_id, pad_id}) == "a\uFFFD\uFFFDb");
  CHECK(small().decode(small().encode("a\xFF")) == "a\uFFFD");
  CHECK_ERROR(small().decode({266}), "no token with the id 266: this tokenizer has 0 to 265");
  CHECK_ERROR(small().token(-1), "no token with the id -1");
}

TEST_CASE("many lines give the same ids as one at a time, on any number of threads") {
  const Strings lines = random_lines(1500, Rng(4));
  const int threads = get_num_threads();
  std::vector<std::vector<Ids>> dropped;
  std::vector<Tokenizer> learnt;
  for (const int count : {1, 3}) {
    set_num_threads(count);
    const Tokenizer& tokenizer = learnt.emplace_back(Tokenizer::learn(lines, 400));
    const std::vector<Ids> encoded = tokenizer.encode_lines(lines);
    for (std::size_t i = 0; i < lines.size(); ++i)
      REQUIRE(encoded[i] == tokenizer.encode(lines[i]));
    Rng rng(5);
    dropped.push_back(tokenizer.encode_lines(lines, 0.2, rng));
    CHECK(dropped.back() != tokenizer.encode_lines(lines, 0.2, rng));
  }
  set_num_threads(threads);
  CHECK(learnt[0] == learnt[1]);
  CHECK(dropped[0] == dropped[1]);
}

TEST_CASE("threads can share a tokenizer") {
  const Strings lines = random_lines(600, Rng(6));
  const Tokenizer tokenizer = Tokenizer::learn(lines, 400);
  std::vector<Ids> theirs;
  std::thread other([&] { theirs = tokenizer.encode_lines(lines); });
  const std::vector<Ids> ours = tokenizer.encode_lines(lines);
  other.join();
  CHECK(ours == theirs);
}

TEST_CASE("BPE dropout passes over each possible merge with its probability") {
  const Tokenizer tokenizer = small();
  Rng rng(7);
  CHECK(tokenizer.encode("abc ab", 0, rng) == tokenizer.encode("abc ab"));
  CHECK(tokenizer.encode("abc", 1, rng) == Ids{259, 260, 261, 262});
  // In " bcab", b+c and a+b are possible. Both happen if b+c and then a+b do, ½ · ½, or if b+c is
  // passed over, a+b happens and b+c takes its second chance, ½ · ½ · ½.
  int both = 0;
  for (int i = 0; i < 4000; ++i) both += tokenizer.encode("bcab", 0.5, rng).size() == 3;
  CHECK(std::abs(both - 1500) < 5 * 31);  // the deviation is √(4000 · ⅜ · ⅝) = 31
  CHECK_ERROR(tokenizer.encode("a", 1.5, rng), "from 0 to 1, but is 1.5");
}

TEST_CASE("a replay applies each merge to the whole text, and ends at the encoding") {
  const Tokenizer tokenizer = small();
  const MergeReplay replay = tokenizer.replay("abc bc");
  CHECK(tokenizer.tokens(replay.characters) == Strings{" ", "a", "b", "c", " ", "b", "c"});
  REQUIRE(replay.steps.size() == 2);
  CHECK(tokenizer.tokens(replay.steps[0].ids) == Strings{" ", "a", "bc", " ", "bc"});
  const MergeReplay::Step& last = replay.steps[1];
  CHECK(last.rank == 2);
  CHECK(tokenizer.tokens({last.left, last.right, last.merged}) == Strings{" ", "a", " a"});
  CHECK(last.ids == tokenizer.encode("abc bc"));
}

TEST_CASE("a saved tokenizer loads as an equal one") {
  const testing::TempFolder folder;
  const Tokenizer tokenizer = Tokenizer::learn(random_lines(200, Rng(8)), 400);
  tokenizer.save(folder / "t.json");
  CHECK(Tokenizer::load(folder / "t.json") == tokenizer);
  CHECK(tokenizer != small());
  CHECK(edited(R"(["b","c"],["a","b"])", R"(["a","b"],["b","c"])") != small());
  CHECK_ERROR(Tokenizer::load(folder / "absent.json"), "absent.json");
}

TEST_CASE("a setting that is not used may be left out, or spelt another way") {
  CHECK(edited(R"("ignore_merges":false,)", "") == small());
  CHECK(edited(R"("dropout":null)", R"("dropout":0.0)") == small());
  CHECK(edited(R"("end_of_word_suffix":null)", R"("end_of_word_suffix":"")") == small());
}

TEST_CASE("a tokenizer that was moved from still works") {
  Tokenizer first = small();
  Tokenizer second = std::move(first);
  Tokenizer third = Tokenizer::learn({}, 300);
  third = std::move(second);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  for (const Tokenizer* tokenizer : {&first, &second, &third}) {
    CHECK(tokenizer->encode("ab a") == Ids{259, 264, 265});
  }
}

TEST_CASE("reserved tokens may be marked special, and their names stay text") {
  const auto marked = [](int id, std::string_view content, bool special = true) {
    return fmt::format(R"({{"id":{},"content":"{}","single_word":false,"lstrip":false,)"
                       R"("rstrip":false,"normalized":false,"special":{}}})",
                       id, content, special);
  };
  const auto with = [](const std::string& tokens) {
    return edited(R"("added_tokens":[])", R"("added_tokens":[)" + tokens + "]");
  };
  const Tokenizer loaded =
      with(marked(0, "<pad>") + "," + marked(1, "<bos>") + "," + marked(2, "<eos>"));
  CHECK(loaded == small());
  CHECK(loaded.decode(loaded.encode("a<eos>")) == "a<eos>");
  CHECK_ERROR(with(marked(1, "<eos>")), "its added_tokens is");
  CHECK_ERROR(with(marked(2, "<eos>", false)), "its added_tokens is");
  CHECK_ERROR(with(marked(264, "ab")), "its added_tokens is");
}

TEST_CASE("another kind of tokenizer is refused by name") {
  CHECK_ERROR(edited("\"BPE\"", "\"WordPiece\""), "its model.type is \"WordPiece\"");
  CHECK_ERROR(edited("\"Split\"", "\"ByteLevel\""), "ByteLevel");
  CHECK_ERROR(edited("\"Prepend\"", "\"NFKC\""), "its normalizer is");
  CHECK_ERROR(edited(R"("added_tokens":[])", R"("added_tokens":[{}])"), "its added_tokens is");
  CHECK_ERROR(edited(R"("dropout":null)", R"("dropout":0.1)"), "its model.dropout is 0.1");
  CHECK_ERROR(edited(R"("byte_fallback":true,)", ""), "its model.byte_fallback is null");
  CHECK_ERROR(edited(R"("dropout")", R"("novel":1,"dropout")"), "its setting \"novel\" is 1");
  CHECK_ERROR(Tokenizer::from_json("{}", "config.json"), "config.json is not a tokenizer");
}

TEST_CASE("a damaged tokenizer is refused with the place of the damage") {
  CHECK_ERROR(edited("]]}}", "]"), "t.json is not valid JSON");
  CHECK_ERROR(edited(R"("a":260)", R"("a":999)"), "\"a\" has the id 999");
  CHECK_ERROR(edited(R"("a":260)", R"("a":-1)"), "\"a\" has the id -1");
  CHECK_ERROR(edited(R"("a":260)", R"("a":261)"), "both have the id 261");
  CHECK_ERROR(edited(R"("a":260)", R"("":260)"), "token 260 is empty");
  CHECK_ERROR(edited("<bos>", "<s>"), "id 1 must be <bos>");
  CHECK_ERROR(edited(R"(["a","b"])", R"(["a","c"])"), "merge 2 needs the token \"ac\"");
  CHECK_ERROR(edited(R"(["a","b"])", R"(["a","<0x41>"])"), "which is reserved");
  CHECK_ERROR(edited(R"(["a","b"])", R"(["b","c"])"), "listed twice");
  CHECK_ERROR(edited(R"(["a","b"])", R"("a b")"), "must be a pair of tokens");
  CHECK_ERROR(Tokenizer(learn_bpe({{"<eos>", 2}}, 1000)), "are both \"<eos>\"");
}
