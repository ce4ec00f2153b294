// The rule that cuts text into words, without copying them.
#pragma once

#include <string>
#include <string_view>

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

}  // namespace heed::text::detail
