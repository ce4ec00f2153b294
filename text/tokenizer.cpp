#include "text/tokenizer.hpp"

#include <functional>
#include <optional>
#include <queue>
#include <utility>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "text/detail/unicode.hpp"
#include "text/detail/vocabulary.hpp"
#include "text/detail/words.hpp"

namespace heed::text {
namespace {

using detail::Vocabulary;

constexpr std::size_t max_file_bytes = 64 << 20;
constexpr Index lines_per_task = 256;

/// Words on their way from characters to tokens. The possible merges wait in a heap, so a word of
/// n characters takes n log n steps and not n².
class Merger {
 public:
  explicit Merger(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

  void add_word(std::string_view word) {
    const Index first = std::ssize(symbols_);
    const auto add = [&](int id) {
      const Index place = std::ssize(symbols_);
      symbols_.push_back({.id = id});
      if (place != first) link(place - 1, place);
    };
    while (!word.empty()) {
      const auto [code, bytes] = detail::take_character(word);
      if (const int id = vocabulary_.character_id(code); id >= 0) {
        add(id);
      } else {
        for (const unsigned char byte : bytes) add(detail::first_byte_id + byte);
      }
    }
  }

  /// The rank of the earliest merge that is possible, if any is.
  std::optional<int> next_rank() {
    for (; !possible_.empty(); possible_.pop()) {
      const auto [rank, place] = possible_.top();
      const detail::MergeRule& rule = vocabulary_.merges()[rank];
      const Symbol& left = symbols_[place];
      if (left.id == rule.left && left.next != none && symbols_[left.next].id == rule.right) {
        return rank;
      }
    }
    return std::nullopt;
  }

  /// Applies the merge that next_rank() found, at its leftmost place.
  void merge_next() {
    const auto [rank, place] = possible_.top();
    possible_.pop();
    Symbol& left = symbols_[place];
    Symbol& right = symbols_[left.next];
    left.id = vocabulary_.merges()[rank].merged;
    right.id = none;
    link(place, right.next);
    link(left.previous, place);
  }

  /// Appends the tokens of this word alone.
  void encode_word(std::string_view word, Ids& ids) {
    symbols_.clear();
    add_word(word);
    while (next_rank()) merge_next();
    append_to(ids);
  }

  /// A merge that is passed over gets a new chance after each merge that is not.
  void encode_word(std::string_view word, Ids& ids, double dropout, Rng& rng) {
    symbols_.clear();
    add_word(word);
    std::vector<Possible> passed_over;
    while (next_rank()) {
      if (rng.uniform() < dropout) {
        passed_over.push_back(possible_.top());
        possible_.pop();
      } else {
        merge_next();
        for (const Possible& merge : passed_over) possible_.push(merge);
        passed_over.clear();
      }
    }
    append_to(ids);
  }

  void append_to(Ids& ids) const {
    for (const Symbol& symbol : symbols_) {
      if (symbol.id != none) ids.push_back(symbol.id);
    }
  }

 private:
  static constexpr int none = -1;

  /// A token, linked to its neighbours in the word. One merged into its left neighbour has no id.
  struct Symbol {
    int id = none;
    Index previous = none;
    Index next = none;
  };
  using Possible = std::pair<int, Index>;  // a merge's rank, and the place of its left token

  void link(Index left, Index right) {
    if (left != none) symbols_[left].next = right;
    if (right != none) symbols_[right].previous = left;
    if (left == none || right == none) return;
    const int rank = vocabulary_.rank(symbols_[left].id, symbols_[right].id);
    if (rank >= 0) possible_.emplace(rank, left);
  }

  const Vocabulary& vocabulary_;
  std::vector<Symbol> symbols_;
  std::priority_queue<Possible, std::vector<Possible>, std::greater<>> possible_;
};

/// Encodes line after line, merging each distinct word once: most words of a text are repeats.
class RememberingEncoder {
 public:
  explicit RememberingEncoder(const Vocabulary& vocabulary) : merger_(vocabulary) {}

  Ids encode(std::string_view text) {
    line_.clear();
    if (known_.size() > max_known_words) known_.clear();
    detail::for_each_word(text, [&](std::string_view word) {
      auto found = known_.find(word);
      if (found == known_.end()) {
        found = known_.emplace(word, Ids()).first;
        merger_.encode_word(word, found->second);
      }
      for (const int id : found->second) line_.push_back(id);
    });
    return line_;
  }

 private:
  static constexpr std::size_t max_known_words = 1 << 17;

  Merger merger_;
  detail::WordMap<Ids> known_;
  Ids line_;
};

std::shared_ptr<const Vocabulary> vocabulary_of(const Bpe& bpe) {
  std::vector<std::string> tokens = detail::reserved_tokens();
  tokens.insert(tokens.end(), bpe.alphabet.begin(), bpe.alphabet.end());
  Vocabulary::TokenPairs merges;
  for (const Merge& merge : bpe.merges) {
    tokens.push_back(merge.left + merge.right);
    merges.emplace_back(merge.left, merge.right);
  }
  return std::make_shared<const Vocabulary>(std::move(tokens), merges, "Tokenizer");
}

void check_dropout(double dropout) {
  if (dropout >= 0 && dropout <= 1) return;
  throw Error("encode: BPE dropout must be from 0 to 1, but is {}", dropout);
}

}  // namespace

Tokenizer::Tokenizer(std::shared_ptr<const Vocabulary> vocabulary)
    : vocabulary_(std::move(vocabulary)) {}

Tokenizer::Tokenizer(const Bpe& bpe) : Tokenizer(vocabulary_of(bpe)) {}

Tokenizer Tokenizer::learn(const std::vector<std::string>& lines, Index vocab_size) {
  return Tokenizer(learn_bpe(count_words(lines), vocab_size));
}

Tokenizer Tokenizer::load(const std::filesystem::path& file) {
  return from_json(base::read_file(file, max_file_bytes), file.string());
}

void Tokenizer::save(const std::filesystem::path& file) const { base::write_file(file, to_json()); }

Tokenizer Tokenizer::from_json(std::string_view json, std::string_view origin) {
  return Tokenizer(std::make_shared<const Vocabulary>(detail::parse_vocabulary(json, origin)));
}

std::string Tokenizer::to_json() const { return detail::serialize_vocabulary(*vocabulary_); }

Ids Tokenizer::encode(std::string_view text) const {
  Ids ids;
  Merger merger(*vocabulary_);
  detail::for_each_word(text, [&](std::string_view word) { merger.encode_word(word, ids); });
  return ids;
}

Ids Tokenizer::encode(std::string_view text, double dropout, Rng& rng) const {
  check_dropout(dropout);
  Ids ids;
  Merger merger(*vocabulary_);
  detail::for_each_word(
      text, [&](std::string_view word) { merger.encode_word(word, ids, dropout, rng); });
  return ids;
}

std::vector<Ids> Tokenizer::encode_lines(const std::vector<std::string>& lines) const {
  std::vector<Ids> encoded(lines.size());
  base::parallel_for(std::ssize(lines), lines_per_task, [&](Index begin, Index end) {
    RememberingEncoder encoder(*vocabulary_);
    for (Index line = begin; line < end; ++line) encoded[line] = encoder.encode(lines[line]);
  });
  return encoded;
}

std::vector<Ids> Tokenizer::encode_lines(const std::vector<std::string>& lines, double dropout,
                                         Rng& rng) const {
  check_dropout(dropout);
  const Rng shared(rng.bits());
  std::vector<Ids> encoded(lines.size());
  base::parallel_for(std::ssize(lines), lines_per_task, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
      Rng own = shared.fork(line);  // the same draws, whichever thread takes the line
      encoded[line] = encode(lines[line], dropout, own);
    }
  });
  return encoded;
}

std::string Tokenizer::decode(const Ids& ids) const {
  std::string bytes;
  for (const int id : ids) {
    const std::string& spelling = token(id);
    if (id >= reserved_ids) {
      bytes += spelling;
    } else if (id >= detail::first_byte_id) {
      bytes += static_cast<char>(id - detail::first_byte_id);
    }
  }
  if (bytes.starts_with(' ')) bytes.erase(0, 1);  // the one that encode() put there
  return detail::replace_invalid_utf8(bytes);
}

MergeReplay Tokenizer::replay(std::string_view text) const {
  Merger merger(*vocabulary_);
  detail::for_each_word(text, [&](std::string_view word) { merger.add_word(word); });
  MergeReplay replay;
  merger.append_to(replay.characters);
  while (const std::optional<int> rank = merger.next_rank()) {
    while (merger.next_rank() == rank) merger.merge_next();
    const auto [left, right, merged] = vocabulary_->merges()[*rank];
    replay.steps.push_back({.rank = *rank, .left = left, .right = right, .merged = merged});
    merger.append_to(replay.steps.back().ids);
  }
  return replay;
}

int Tokenizer::size() const { return static_cast<int>(vocabulary_->tokens().size()); }

const std::string& Tokenizer::token(int id) const {
  if (id < 0 || id >= size()) {
    throw Error("there is no token with the id {}: this tokenizer has 0 to {}", id, size() - 1);
  }
  return vocabulary_->tokens()[id];
}

std::vector<std::string> Tokenizer::tokens(const Ids& ids) const {
  std::vector<std::string> spellings;
  spellings.reserve(ids.size());
  for (const int id : ids) spellings.push_back(token(id));
  return spellings;
}

bool Tokenizer::operator==(const Tokenizer& other) const {
  return vocabulary_->tokens() == other.vocabulary_->tokens() &&
         vocabulary_->merges() == other.vocabulary_->merges();
}

}  // namespace heed::text
