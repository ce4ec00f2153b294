// Byte-pair encoding: start from single characters, and keep joining the commonest pair of
// neighbours into a new token.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.hpp"
#include "text/ids.hpp"

namespace heed::text {

/// How often each word occurs.
using WordCounts = std::map<std::string, Index>;

/// Cuts text into words, across which no token reaches: a run of letters, one digit, or a run of
/// other signs, each with the space before it; or one space. As a regular expression:
///    ?[\p{L}\p{M}]+| ?\p{N}| ?[^\s\p{L}\p{M}\p{N}]+|\s
/// One space is put before any text that is not empty, so the first word looks like the others.
std::vector<std::string> split_words(std::string_view text);

/// The words of all the lines.
WordCounts count_words(const std::vector<std::string>& lines);

/// Two tokens that become one.
struct Merge {
  std::string left;
  std::string right;
  Index count = 0;  ///< how often they stood side by side when they were chosen
};

struct Bpe {
  std::vector<std::string> alphabet;  ///< every character seen, in code-point order
  std::vector<Merge> merges;          ///< in the order they were made
};

/// Merges the most frequent pair until there are `vocab_size` tokens, or no pair occurs twice. In a
/// tie, the pair with the older left token wins, and then that with the older right token.
/// The size counts the reserved ids and the alphabet, which is kept whole even if it is larger.
Bpe learn_bpe(const WordCounts& words, Index vocab_size);

}  // namespace heed::text
