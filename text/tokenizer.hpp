// From text to token ids and back, losing nothing.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/random.hpp"
#include "text/bpe.hpp"
#include "text/ids.hpp"

namespace heed::text {

namespace detail {
class Vocabulary;
}

/// A text's tokens before any merge, and after each merge that applies to it.
struct MergeReplay {
  struct Step {
    int rank = 0;  ///< the merge's place in the learnt order, from 0
    int left = 0;  ///< the ids that it joins
    int right = 0;
    int merged = 0;
    Ids ids;  ///< the whole text afterwards
  };
  Ids characters;
  std::vector<Step> steps;
};

/// A BPE tokenizer. It never changes, so it is cheap to copy and threads can share it.
class Tokenizer {
 public:
  explicit Tokenizer(const Bpe& bpe);

  // Moving copies the handle, so a tokenizer that was moved from still works.
  Tokenizer(const Tokenizer&) = default;
  Tokenizer(Tokenizer&& other) noexcept;
  Tokenizer& operator=(const Tokenizer&) = default;
  Tokenizer& operator=(Tokenizer&& other) noexcept;

  /// Learns from the words of `lines`. The result's size() is below `vocab_size` if the pairs ran
  /// out, and above it if the characters alone need more ids.
  static Tokenizer learn(const std::vector<std::string>& lines, Index vocab_size);

  // tokenizer.json, in the format of Hugging Face's `tokenizers`. One of another kind is refused.
  static Tokenizer load(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;
  /// `origin` names the text in errors.
  static Tokenizer from_json(std::string_view json, std::string_view origin = "the tokenizer");
  std::string to_json() const;

  /// Splits into words and characters, and applies the earliest merge first. An unknown character
  /// is spelt in byte tokens. No text gives <pad>, <bos> or <eos>.
  Ids encode(std::string_view text) const;
  /// BPE dropout (Provilkov et al. 2020): at each step, each possible merge is passed over with
  /// probability `dropout`, so a model in training sees a word spelt in many ways.
  Ids encode(std::string_view text, double dropout, Rng& rng) const;

  /// The same for many lines, on all threads.
  std::vector<Ids> encode_lines(const std::vector<std::string>& lines) const;
  std::vector<Ids> encode_lines(const std::vector<std::string>& lines, double dropout,
                                Rng& rng) const;

  /// The distinct characters of `text` that learning never saw, in order of first appearance. They
  /// are spelt in byte tokens, which a model has not been trained to read.
  std::vector<std::string> unknown_characters(std::string_view text) const;

  /// The text again. <pad>, <bos> and <eos> leave nothing; bytes that are not UTF-8 become U+FFFD.
  std::string decode(const Ids& ids) const;

  /// encode(), one merge at a time.
  MergeReplay replay(std::string_view text) const;

  /// The number of ids.
  int size() const;
  /// A token as the vocabulary spells it: " low", "est", "<eos>" or "<0xE4>". Always valid UTF-8.
  const std::string& token(int id) const;
  std::vector<std::string> tokens(const Ids& ids) const;

  /// Whether both have the same tokens, ids and merges.
  bool operator==(const Tokenizer& other) const;

 private:
  explicit Tokenizer(std::shared_ptr<const detail::Vocabulary> vocabulary);

  std::shared_ptr<const detail::Vocabulary> vocabulary_;
};

}  // namespace heed::text
