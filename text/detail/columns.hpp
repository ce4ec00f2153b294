// Which two columns of a table hold the source and the target.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "text/detail/table.hpp"

namespace heed::text::detail {

/// The two columns to read, from 0, and the row that names them, if they were chosen by name.
struct Columns {
  std::array<Index, 2> places = {0, 1};
  std::optional<Row> header;
};

/// "en, de" → {"en", "de"}
std::array<std::string, 2> split_choice(std::string_view choice);

/// The columns that `choice` names. If it is empty they are the first two, and it is an Error if
/// one of those holds ids or labels, while the table has other columns to choose from.
Columns find_columns(const Table& table, std::string_view choice, std::string_view origin);

}  // namespace heed::text::detail
