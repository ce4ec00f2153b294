// From a file's bytes to UTF-8: what kind of file it is, and whether a line is good text.
#pragma once

#include <string>
#include <string_view>

namespace heed::text::detail {

inline constexpr std::string_view byte_order_mark = "\uFEFF";

enum class Encoding { utf8, utf16_little, utf16_big };

/// Judges by the first bytes. A known format that is not text is an Error that names `origin`.
Encoding detect_encoding(std::string_view start, std::string_view origin);

/// Converts and removes the whole characters that `bytes` starts with. Half a surrogate pair
/// becomes a byte that is not UTF-8.
std::string take_utf16(std::string& bytes, Encoding encoding);

/// What is wrong with a line's encoding, with the remedy; empty if nothing is.
std::string encoding_problem(std::string_view line, Encoding original = Encoding::utf8);

/// The same for what valid UTF-8 can hold but no sentence does.
std::string content_problem(std::string_view line);

/// Without white space or byte order marks at either end.
std::string_view trim(std::string_view text);

}  // namespace heed::text::detail
