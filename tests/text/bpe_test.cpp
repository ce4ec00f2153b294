#include "text/bpe.hpp"

#include <algorithm>

#include "tensor/random.hpp"
#include "tests/support.hpp"
#include "text/tokenizer.hpp"

using namespace heed;
using namespace heed::text;

namespace {

using Strings = std::vector<std::string>;

Strings spelt(const Bpe& bpe) {
  Strings merges;
  for (const Merge& merge : bpe.merges) {
    merges.push_back(fmt::format("{}+{} {}", merge.left, merge.right, merge.count));
  }
  return merges;
}

void merge_left_to_right(Strings& word, const std::string& left, const std::string& right) {
  for (Index i = 0; i + 1 < std::ssize(word); ++i) {
    if (word[i] != left || word[i + 1] != right) continue;
    word[i] += right;
    word.erase(word.begin() + i + 1);
  }
}

Strings letters_of(const std::string& word) {
  Strings letters;
  for (const char letter : word) letters.emplace_back(1, letter);
  return letters;
}

/// The definition, for ASCII: count every pair afresh before each merge.
Strings recount_each_time(const WordCounts& counts, Strings tokens) {
  std::map<std::string, Strings> words;
  for (const auto& [word, count] : counts) words[word] = letters_of(word);
  const auto id = [&](const std::string& token) {
    return std::ranges::find(tokens, token) - tokens.begin();
  };
  for (Strings merges;;) {
    std::map<std::pair<Index, Index>, Index> pairs;
    for (const auto& [word, parts] : words) {
      for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
        pairs[{id(parts[i]), id(parts[i + 1])}] += counts.at(word);
      }
    }
    const auto best = std::ranges::max_element(pairs, {}, [](const auto& p) { return p.second; });
    if (best == pairs.end() || best->second < 2) return merges;
    const std::string left = tokens[best->first.first];
    const std::string right = tokens[best->first.second];
    merges.push_back(fmt::format("{}+{} {}", left, right, best->second));
    tokens.push_back(left + right);
    for (auto& [word, parts] : words) merge_left_to_right(parts, left, right);
  }
}

std::string random_word(Rng& rng, Index letters) {
  std::string word = " ";
  for (Index n = rng.integer(1, 14); n > 0; --n) word += "abcd"[rng.integer(0, letters)];
  return word;
}

}  // namespace

TEST_CASE("from 10 letters, BPE merges e+s (9), es+t (9) and l+o (7)") {
  const Bpe bpe =
      learn_bpe({{"low", 5}, {"lower", 2}, {"newest", 6}, {"widest", 3}}, reserved_ids + 10 + 3);
  CHECK(bpe.alphabet == letters_of("deilnorstw"));
  CHECK(spelt(bpe) == Strings{"e+s 9", "es+t 9", "l+o 7"});
}

TEST_CASE("overlapping pairs are counted, and merged from the left") {
  CHECK(spelt(learn_bpe({{"aaa", 2}}, 1000)) == Strings{"a+a 4", "aa+a 2"});
}

TEST_CASE("learning stops when no pair occurs twice") {
  CHECK(spelt(learn_bpe({{"abc", 1}, {"abd", 1}}, 1000)) == Strings{"a+b 2"});
  CHECK(learn_bpe({}, 1000).alphabet.empty());
}

TEST_CASE("every character gets an id, even beyond the size asked for") {
  const Tokenizer tokenizer = Tokenizer::learn({"中文 é", "中文 é"}, reserved_ids + 2);
  CHECK(tokenizer.size() == reserved_ids + 4);
  CHECK(tokenizer.tokens({259, 260, 261, 262}) == Strings{" ", "é", "中", "文"});
}

TEST_CASE("the same words in another order give the same merges") {
  CHECK(Tokenizer::learn({"cd ab cd", "ab ef ef"}, 263 + 5) ==
        Tokenizer::learn({"ef ab", "ef cd", "ab cd"}, 263 + 5));
}

TEST_CASE("counts updated in place give the merges of a full recount, and encoding repeats them") {
  Rng rng(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Index letters = rng.integer(1, 5);  // with few letters, runs and ties abound
    WordCounts words;
    for (Index n = rng.integer(1, 12); n > 0; --n) {
      words[random_word(rng, letters)] += rng.integer(1, 4);
    }
    const Bpe bpe = learn_bpe(words, 10'000);
    REQUIRE(spelt(bpe) == recount_each_time(words, bpe.alphabet));

    const std::string word = random_word(rng, std::ssize(bpe.alphabet) - 1);
    Strings expected = letters_of(word);
    for (const Merge& merge : bpe.merges) merge_left_to_right(expected, merge.left, merge.right);
    for (std::string& token : expected) {
      if (token.size() == 1 && std::ranges::count(bpe.alphabet, token) == 0) {
        token = fmt::format("<0x{:02X}>", static_cast<int>(token[0]));
      }
    }
    const Tokenizer tokenizer(bpe);
    REQUIRE(tokenizer.tokens(tokenizer.encode(word.substr(1))) == expected);
  }
}

TEST_CASE("a word of 2^17 letters is halved merge by merge") {
  const std::string word(1 << 17, 'a');
  const Tokenizer tokenizer = Tokenizer::learn({word}, 1000);
  CHECK(tokenizer.tokens(tokenizer.encode(word)) ==
        Strings{" ", word.substr(1 << 16), word.substr(1 << 16)});
}

TEST_CASE("words are letters, one digit or other signs, each with the space before it") {
  CHECK(split_words("It's 42, ok?!") == Strings{" It", "'", "s", " 4", "2", ",", " ok", "?!"});
  CHECK(split_words(" a  b\tc ") == Strings{" ", " a", " ", " b", "\t", "c", " "});
  CHECK(split_words("e\u0301t\u00A0中文。") == Strings{" e\u0301t", "\u00A0", "中文", "。"});
  CHECK(split_words("").empty());
  CHECK(count_words({"a b", "b"}) == WordCounts{{" a", 1}, {" b", 2}});
}

TEST_CASE("a byte that is not UTF-8 joins no token") {
  const Bpe bpe = learn_bpe({{"a\xFFz", 9}}, 1000);
  CHECK(bpe.alphabet == Strings{"a", "z"});
  CHECK(bpe.merges.empty());
}

TEST_CASE("the learner refuses a size or a count below 1") {
  CHECK_ERROR(learn_bpe({{"a", 1}}, 0), "vocab_size must be at least 1, but is 0");
  CHECK_ERROR(learn_bpe({{"a", -3}}, 300), "\"a\" has the count -3");
}
