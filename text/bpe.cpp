#include "text/bpe.hpp"

#include <cstdint>
#include <mutex>
#include <queue>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/parallel.hpp"
#include "text/detail/unicode.hpp"
#include "text/detail/words.hpp"

namespace heed::text {
namespace {

/// Two token ids in one number, so that pairs compare as (left, right) does.
using Pair = std::uint64_t;
Pair pair_of(int left, int right) { return (Pair(left) << 32) | Pair(right); }
int left_of(Pair pair) { return static_cast<int>(pair >> 32); }
int right_of(Pair pair) { return static_cast<int>(pair & 0xFFFFFFFF); }

struct Candidate {
  Index count = 0;
  Pair pair = 0;

  /// The greatest candidate is the most frequent, and in a tie the one with the smaller ids.
  bool operator<(const Candidate& other) const {
    return count != other.count ? count < other.count : pair > other.pair;
  }
};

/// All the words as tokens, with the count and the places of every pair of neighbours. A merge
/// changes only the pairs beside its places, so nothing is ever counted a second time.
class PairCounts {
 public:
  PairCounts(const WordCounts& words, const std::unordered_map<char32_t, int>& ids) {
    for (const auto& [word, count] : words) {
      Index previous = none;
      for (std::string_view rest = word; !rest.empty();) {
        const auto id = ids.find(detail::take_character(rest).code);
        if (id == ids.end()) {  // a byte that is not UTF-8 never merges
          previous = none;
          continue;
        }
        const Index place = std::ssize(symbols_);
        symbols_.push_back({.id = id->second, .weight = count, .previous = previous});
        if (previous != none) symbols_[previous].next = place;
        add_pair_at(previous);
        previous = place;
      }
    }
    queue_new_pairs();
  }

  /// The best pair, or a count of 0 if none occurs twice. A pair's count only falls once it is in
  /// the queue, so an entry is corrected when it comes to the top and not before.
  Candidate take_most_frequent() {
    while (!queue_.empty()) {
      const Candidate top = queue_.top();
      queue_.pop();
      const Index count = pairs_[top.pair].count;
      if (count == top.count) return top;
      if (count >= 2) queue_.push({count, top.pair});
    }
    return {};
  }

  /// Replaces the pair by the token `merged` everywhere, from left to right.
  void merge(Pair pair, int merged) {
    for (const Index place : std::exchange(pairs_[pair].places, {})) {
      Symbol& left = symbols_[place];
      if (left.next == none || pair_at(place) != pair) continue;  // another merge came first
      Symbol& right = symbols_[left.next];
      remove_pair_at(left.previous);
      remove_pair_at(left.next);
      left.id = merged;
      left.next = std::exchange(right.next, none);
      if (left.next != none) symbols_[left.next].previous = place;
      add_pair_at(left.previous);
      add_pair_at(place);
    }
    queue_new_pairs();
  }

 private:
  static constexpr Index none = -1;

  /// A token in a word, linked to its neighbours there.
  struct Symbol {
    int id = 0;
    Index weight = 0;  ///< how often the word occurs
    Index previous = none;
    Index next = none;
  };
  struct Occurrences {
    Index count = 0;
    std::vector<Index> places;  ///< of the left token, ascending; some may be out of date
  };

  bool starts_pair(Index place) const { return place != none && symbols_[place].next != none; }
  Pair pair_at(Index place) const {
    return pair_of(symbols_[place].id, symbols_[symbols_[place].next].id);
  }

  void add_pair_at(Index place) {
    if (!starts_pair(place)) return;
    Occurrences& occurrences = pairs_[pair_at(place)];
    if (occurrences.places.empty()) new_pairs_.push_back(pair_at(place));
    occurrences.count += symbols_[place].weight;
    occurrences.places.push_back(place);
  }

  void remove_pair_at(Index place) {
    if (starts_pair(place)) pairs_[pair_at(place)].count -= symbols_[place].weight;
  }

  void queue_new_pairs() {
    for (const Pair pair : new_pairs_) {
      if (const Index count = pairs_[pair].count; count >= 2) queue_.push({count, pair});
    }
    new_pairs_.clear();
  }

  std::vector<Symbol> symbols_;
  std::unordered_map<Pair, Occurrences> pairs_;
  std::vector<Pair> new_pairs_;
  std::priority_queue<Candidate> queue_;
};

std::set<char32_t> characters_of(const WordCounts& words) {
  std::set<char32_t> characters;
  for (const auto& [word, count] : words) {
    if (count < 1) {
      throw Error("learn_bpe: the word {} has the count {}; it must be at least 1",
                  detail::quote(word), count);
    }
    for (std::string_view rest = word; !rest.empty();) {
      characters.insert(detail::take_character(rest).code);
    }
  }
  characters.erase(detail::invalid_code);
  return characters;
}

}  // namespace

Bpe learn_bpe(const WordCounts& words, Index vocab_size) {
  if (vocab_size < 1)
    throw Error("learn_bpe: vocab_size must be at least 1, but is {}", vocab_size);
  Bpe bpe;
  std::unordered_map<char32_t, int> ids;
  for (const char32_t code : characters_of(words)) {
    ids[code] = static_cast<int>(bpe.alphabet.size());
    bpe.alphabet.push_back(detail::to_utf8(code));
  }

  std::vector<std::string> tokens = bpe.alphabet;
  PairCounts counts(words, ids);
  while (reserved_ids + std::ssize(tokens) < vocab_size) {
    const auto [count, pair] = counts.take_most_frequent();
    if (count < 2) break;
    const Merge merge = {tokens[left_of(pair)], tokens[right_of(pair)], count};
    counts.merge(pair, static_cast<int>(tokens.size()));
    tokens.push_back(merge.left + merge.right);
    bpe.merges.push_back(merge);
  }
  return bpe;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  detail::for_each_word(text, [&](std::string_view word) { words.emplace_back(word); });
  return words;
}

WordCounts count_words(const std::vector<std::string>& lines) {
  WordCounts total;
  std::mutex total_mutex;
  base::parallel_for(std::ssize(lines), 1024, [&](Index begin, Index end) {
    detail::WordMap<Index> counts;
    for (Index line = begin; line < end; ++line) {
      detail::for_each_word(lines[line], [&](std::string_view word) {
        auto found = counts.find(word);
        if (found == counts.end()) found = counts.emplace(word, 0).first;
        ++found->second;
      });
    }
    const std::lock_guard lock(total_mutex);
    for (const auto& [word, count] : counts) total[word] += count;
  });
  return total;
}

}  // namespace heed::text
