// JSON from users' files.
#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

namespace heed::base {

inline constexpr int max_json_depth = 64;

/// Parses a JSON object. Bad syntax, a repeated key or too deep a nesting is an Error that names
/// `origin`. A UTF-8 byte order mark is passed over.
nlohmann::json parse_json_object(std::string_view text, std::string_view origin);

}  // namespace heed::base
