// Lines into rows of cells: TSV and CSV, as spreadsheets, programs and people write them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.hpp"

namespace heed::text::detail {

struct Cell {
  std::string text;     ///< without its quotes, and not yet cleaned
  bool quoted = false;  ///< whether it had any
};

struct Row {
  Index line = 0;  ///< where it starts, from 1
  std::vector<Cell> cells;
  bool broken_quotes = false;  ///< a cell opens a quote and does not end with it

  /// The number of cells that hold more than white space.
  Index filled() const;
};

struct Table {
  char separator = '\t';
  bool quotes_are_text = false;
  std::vector<Row> rows;
};

/// Works out the separator and whether cells are quoted. A file with no columns, or one that could
/// be read in two ways, is an Error that names `origin`.
Table parse_table(const std::vector<std::string>& lines, std::string_view origin);

/// The commonest number of cells among rows with two that are filled; in a tie, the smaller.
Index usual_width(const std::vector<Row>& rows);

/// Whether an unquoted cell starts with a space, as it would if a sentence's comma had split it.
bool has_spaced_cell(const Row& row);

}  // namespace heed::text::detail
