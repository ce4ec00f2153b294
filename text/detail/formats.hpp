// What kind of file an input is, judged by its start and never by its name. A kind that heed knows
// and does not read is an Error that names the kind and `origin`.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace heed::text::detail {

/// Archives, spreadsheets and the like, by their first bytes.
void refuse_binary_formats(std::string_view start, std::string_view origin);

/// JSON documents, subtitles and the like, by their first lines, from the first that is not blank.
void refuse_text_formats(std::span<const std::string> lines, std::string_view origin);

/// HTML, XLIFF and the like, by the name of their outermost element.
void refuse_markup_formats(std::string_view root, std::string_view origin);

/// Whether a file that starts with this line is XML or SGML. A sentence may start with a tag too,
/// as in "<b>Stop</b>" or "<url> is down", so only the ways in which real files start count.
bool starts_markup(std::string_view line);

/// "seg" for `<SEG id="1">`, and "/seg" for `</seg>`.
std::string tag_name(std::string_view tag);

/// The value of an attribute in a tag, with quotes or without; empty if it has none.
std::string_view attribute(std::string_view tag, std::string_view name);

std::string lower_ascii(std::string_view text);

}  // namespace heed::text::detail
