// The rule that cuts text into words, without copying them.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace heed::text::detail {

/// The word that a text, not empty, starts with.
std::string_view first_word(std::string_view text);

/// Calls visit(word) for each word of split_words(text).
template <class Visit>
void for_each_word(std::string_view text, const Visit& visit) {
  if (text.empty()) return;
  const std::string spaced = std::string(" ").append(text);
  for (std::string_view rest = spaced; !rest.empty();) {
    const std::string_view word = first_word(rest);
    visit(word);
    rest.remove_prefix(word.size());
  }
}

struct WordHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view word) const {
    return std::hash<std::string_view>()(word);
  }
};

/// A hash map whose find() takes a string_view.
template <class Value>
using WordMap = std::unordered_map<std::string, Value, WordHash, std::equal_to<>>;

}  // namespace heed::text::detail
