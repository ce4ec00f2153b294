// Lines into rows of cells: TSV and CSV, as spreadsheets, programs and people write them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.hpp"

namespace heed::text::detail {

inline constexpr std::string_view bars = "|||";  ///< the separator of fast_align and Moses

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
  /// A cell as one clean line; empty if the row is too short to have it.
  std::string text(Index column) const;
};

/// Cuts lines into cells. With `quotes`, a cell in quotes may hold separators, line breaks and "".
class RowReader {
 public:
  RowReader(std::span<const std::string> lines, std::string_view separator, bool quotes,
            std::size_t first = 0);

  /// It never looks at the lines of a row again.
  std::optional<Row> next();

 private:
  Cell cell(Row& row);
  std::optional<std::string> quoted_text();

  std::span<const std::string> lines_;
  std::string_view separator_;
  bool quotes_;
  std::size_t line_;
  std::string_view rest_;
};

/// Tallies how many cells the rows have.
class Widths {
 public:
  void add(const Row& row);

  Index rows() const { return rows_; }
  /// The commonest number of cells among rows with two that are filled; in a tie, the smaller.
  Index usual() const;
  /// Whether every row that is not blank has that many.
  bool all_equal() const;

 private:
  Index rows_ = 0;
  std::map<Index, Index> counts_ = {{0, 0}};
  std::set<Index> seen_;
};

/// Rows take several times the memory of their text, so they are cut afresh for each pass.
struct Table {
  std::vector<std::string> lines;
  std::size_t first = 0;  ///< the lines before this one hold no rows
  std::string separator;
  bool quotes = false;           ///< whether quotes wrap cells
  bool quotes_are_text = false;  ///< whether a TSV file has quotes that do not
  Index width = 0;               ///< the usual number of cells

  RowReader rows() const { return {lines, separator, quotes, first}; }
};

/// Works out the separator and whether cells are quoted. A file with no columns, or one that could
/// be read in two ways, is an Error that names `origin`.
Table parse_table(std::vector<std::string> lines, std::string_view origin);

/// Whether an unquoted cell starts with a space, as it would if a sentence's comma had split it.
bool has_spaced_cell(const Row& row);

}  // namespace heed::text::detail
