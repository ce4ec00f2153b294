// Showing text that came from a user or a model.
#pragma once

#include <string>
#include <string_view>

namespace heed::viz {

/// Valid UTF-8 that cannot steer a terminal: a control character becomes its symbol (␛, ␊), and a
/// stray byte or a character that reorders the line becomes �.
std::string printable(std::string_view text);

/// How many columns of a terminal printable(text) takes: two for 注, none for a combining accent.
int display_width(std::string_view text);

}  // namespace heed::viz
