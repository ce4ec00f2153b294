#include "text/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "tensor/tensor.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text {
namespace {

using Sentences = std::vector<std::string>;

void check_counts(std::string_view metric, const Sentences& hypotheses,
                  const Sentences& references) {
  if (hypotheses.size() == references.size()) return;
  throw Error("{}: there are {} hypotheses but {} references; each needs one, on the same line",
              metric, hypotheses.size(), references.size());
}

// Scores can be compared only if words are cut alike, so these are sacreBLEU's rules exactly.

bool is_space(char32_t code) {
  return detail::kind_of(code) == detail::Kind::space || (code >= 0x1C && code <= 0x1F);
}

/// Besides the Chinese blocks, this has the signs from U+2001 to U+2A6D, such as “ ” and …, and
/// nothing beyond U+FFFF.
bool stands_alone_in_chinese(char32_t code) {
  constexpr std::array<std::pair<char32_t, char32_t>, 13> ranges = {{{0x2001, 0x2A6D},
                                                                     {0x2E80, 0x2FDF},
                                                                     {0x2FF0, 0x303F},
                                                                     {0x3100, 0x312F},
                                                                     {0x31A0, 0x31EF},
                                                                     {0x3200, 0x4DB5},
                                                                     {0x4E00, 0x9FBB},
                                                                     {0xF900, 0xFA2D},
                                                                     {0xFA30, 0xFA6A},
                                                                     {0xFA70, 0xFAD9},
                                                                     {0xFE10, 0xFE1F},
                                                                     {0xFE30, 0xFE4F},
                                                                     {0xFF00, 0xFFEF}}};
  return std::ranges::any_of(
      ranges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

std::vector<std::string> split_at_spaces(std::string_view text) {
  std::vector<std::string> words;
  for (bool in_word = false; !text.empty();) {
    const auto [code, bytes] = detail::take_character(text);
    const bool was_in_word = std::exchange(in_word, !is_space(code));
    if (in_word) (was_in_word ? words.back() : words.emplace_back()) += bytes;
  }
  return words;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

/// From left to right, rewrites each two neighbours that `match` by `format`.
std::string space_out(std::string_view text, bool (*match)(char, char),
                      fmt::format_string<char, char> format) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() && match(text[i], text[i + 1])) {
      result += fmt::format(format, char{text[i]}, char{text[i + 1]});
      ++i;
    } else {
      result += text[i];
    }
  }
  return result;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_stop(char c) { return c == '.' || c == ','; }

/// Sets ASCII punctuation apart, but for apostrophes, hyphens in words, and the stops in 1,234.5.
std::string space_out_punctuation(std::string_view text) {
  constexpr std::string_view signs = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  std::string line;
  for (const char c : text) {
    line += signs.find(c) == std::string_view::npos ? std::string{c} : std::string{' ', c, ' '};
  }
  line = space_out(line, [](char a, char b) { return !is_digit(a) && is_stop(b); }, "{} {} ");
  line = space_out(line, [](char a, char b) { return is_stop(a) && !is_digit(b); }, " {} {}");
  return space_out(line, [](char a, char b) { return is_digit(a) && b == '-'; }, "{} {} ");
}

std::vector<std::string> words_of(std::string_view sentence, BleuTokenizer tokenizer) {
  std::vector<std::string> words = split_at_spaces(sentence);
  if (tokenizer == BleuTokenizer::none) return words;
  std::string line = fmt::format("{}", fmt::join(words, " "));
  if (tokenizer == BleuTokenizer::v13a) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> markup = {
        {{"<skipped>", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}};
    for (const auto& [from, to] : markup) line = replaced(line, from, to);
    return split_at_spaces(space_out_punctuation(" " + line + " "));
  }
  std::string spaced;
  for (std::string_view rest = line; !rest.empty();) {
    const auto [code, bytes] = detail::take_character(rest);
    const std::string_view gap = stands_alone_in_chinese(code) ? " " : "";
    spaced.append(gap).append(bytes).append(gap);
  }
  return split_at_spaces(space_out_punctuation(spaced));
}

/// A sentence as a string with one element for each character, or for each word.
using Units = std::u32string;

Units characters_of(std::string_view sentence) {
  Units characters;
  while (!sentence.empty()) {
    const char32_t code = detail::take_character(sentence).code;
    if (!is_space(code)) characters += code;
  }
  return characters;
}

/// Counts of n-grams, runs of n units.
struct Overlap {
  Index hypothesis = 0;
  Index reference = 0;
  Index shared = 0;  ///< each n-gram of the reference is matched once at most

  void add(std::u32string_view hypothesis_units, std::u32string_view reference_units,
           std::size_t n) {
    std::unordered_map<std::u32string_view, Index> unmatched;
    for (std::size_t i = 0; i + n <= reference_units.size(); ++i, ++reference) {
      ++unmatched[reference_units.substr(i, n)];
    }
    for (std::size_t i = 0; i + n <= hypothesis_units.size(); ++i, ++hypothesis) {
      if (unmatched[hypothesis_units.substr(i, n)]-- > 0) ++shared;
    }
  }

  double precision() const { return static_cast<double>(shared) / hypothesis; }
  double recall() const { return static_cast<double>(shared) / reference; }
};

}  // namespace

/// BLEU = min(1, e^(1 − reference length / hypothesis length)) · (p₁ p₂ p₃ p₄)^¼
double bleu(const Sentences& hypotheses, const Sentences& references, BleuTokenizer tokenizer) {
  check_counts("bleu", hypotheses, references);
  std::array<Overlap, 4> orders;
  for (std::size_t i = 0; i < hypotheses.size(); ++i) {
    std::map<std::string, char32_t> numbers;
    const auto numbered = [&](std::string_view sentence) {
      Units units;
      for (const std::string& word : words_of(sentence, tokenizer)) {
        units += numbers.emplace(word, numbers.size()).first->second;
      }
      return units;
    };
    const Units hypothesis = numbered(hypotheses[i]);
    const Units reference = numbered(references[i]);
    for (std::size_t n = 1; n <= orders.size(); ++n) orders[n - 1].add(hypothesis, reference, n);
  }
  if (orders.front().shared == 0 || orders.back().hypothesis == 0) return 0;

  double log_sum = 0;
  double stand_in = 1;  // an order with no match counts as having ½, the next as ¼, and so on
  for (const Overlap& order : orders) {
    if (order.shared == 0) stand_in /= 2;
    log_sum += std::log(order.shared > 0 ? order.precision() : stand_in / order.hypothesis);
  }
  const double length_ratio = static_cast<double>(orders[0].reference) / orders[0].hypothesis;
  return 100 * std::min(1.0, std::exp(1 - length_ratio)) * std::exp(log_sum / orders.size());
}

/// chrF = 5 P R / (4 P + R), with precision P and recall R averaged over the orders that occur.
double chrf(const Sentences& hypotheses, const Sentences& references) {
  check_counts("chrf", hypotheses, references);
  std::array<Overlap, 6> orders;
  for (std::size_t i = 0; i < hypotheses.size(); ++i) {
    const Units hypothesis = characters_of(hypotheses[i]);
    const Units reference = characters_of(references[i]);
    for (std::size_t n = 1; n <= std::min(orders.size(), reference.size()); ++n) {
      orders[n - 1].add(hypothesis, reference, n);
    }
  }
  double precision = 0;
  double recall = 0;
  int occurring = 0;
  for (const Overlap& order : orders) {
    if (order.hypothesis == 0) continue;
    precision += order.precision();
    recall += order.recall();
    ++occurring;
  }
  if (precision == 0) return 0;
  return 100 * 5 * precision * recall / (4 * precision + recall) / occurring;
}

double exact_match(const Sentences& hypotheses, const Sentences& references) {
  check_counts("exact_match", hypotheses, references);
  Index equal = 0;
  for (std::size_t i = 0; i < hypotheses.size(); ++i) equal += hypotheses[i] == references[i];
  return equal == 0 ? 0 : 100.0 * equal / hypotheses.size();
}

}  // namespace heed::text
