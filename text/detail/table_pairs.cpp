#include <algorithm>
#include <optional>
#include <utility>

#include "text/detail/columns.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/pairs.hpp"
#include "text/detail/table.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

std::string describe_layout(const Table& table, const Columns& columns, Index width) {
  const std::string separator = table.separator == "\t"  ? "tab"
                                : table.separator == "," ? "comma"
                                : table.separator == ";" ? "semicolon"
                                                         : quote(table.separator);
  return fmt::format("{}-separated, columns {} and {} of {}{}{}", separator, columns.places[0] + 1,
                     columns.places[1] + 1, width,
                     columns.header ? fmt::format(", header on line {}", columns.header->line) : "",
                     table.quotes_are_text ? ", quotes kept as text" : "");
}

/// The number of cells up to the last one that is filled.
Index filled_width(const Row& row) {
  Index width = std::ssize(row.cells);
  while (width > 0 && trim(row.cells[width - 1].text).empty()) --width;
  return width;
}

/// A separator inside a sentence cuts it in two, and its second half would pass for the
/// translation. What gives it away is that the row has more cells than others.
class RowChecker {
 public:
  RowChecker(const Table& table, const Columns& columns, bool keep_wide_rows)
      : separator_(table.separator),
        keep_wide_rows_(keep_wide_rows),
        needed_(std::ranges::max(columns.places) + 1),
        width_(columns.header ? std::ssize(columns.header->cells) : table.width),
        narrowest_(width_) {
    Index rows_seen = 0;
    Index wider = 0;
    for (RowReader rows = table.rows(); const std::optional<Row> row = rows.next();) {
      if (columns.header && row->line <= columns.header->line) continue;
      if (row->filled() >= needed_)
        narrowest_ = std::min<Index>(narrowest_, std::ssize(row->cells));
      if (row->filled() < 2) continue;
      ++rows_seen;
      if (filled_width(*row) > width_) ++wider;
      if (std::ssize(row->cells) > width_) continue;
      usual_filled_ = std::max(usual_filled_, filled_width(*row));
      pads_cells_ = pads_cells_ || has_space_at_separator(*row);
    }
    has_optional_column_ = 4 * wider > rows_seen;
  }

  Index width() const { return width_; }
  bool too_short(const Row& row) const { return std::ssize(row.cells) < needed_; }

  std::string_view damage(const Row& row) const {
    if (row.broken_quotes) return "a quote that does not close at the end of its cell";
    if (separator_ == "\t") {
      return has_stray(row) ? "more columns than other rows, as if a sentence held a tab" : "";
    }
    if (separator_ == bars) {
      return has_stray(row) ? "more columns than other rows, as if a sentence held |||" : "";
    }
    const bool overflows =
        std::any_of(row.cells.begin() + std::min<Index>(width_, std::ssize(row.cells)),
                    row.cells.end(), [](const Cell& cell) { return !cell.text.empty(); });
    if (overflows || (std::ssize(row.cells) > narrowest_ && has_spaced_cell(row))) {
      return "more columns than other rows, as if a sentence lacked its quotes";
    }
    return "";
  }

 private:
  /// Tabs and bars are rare in sentences. So where many rows are wider, their last column is an
  /// optional one, of notes or tags, unless a space shows that the cut fell between two words.
  bool has_stray(const Row& row) const {
    if (keep_wide_rows_ || std::ssize(row.cells) <= width_) return false;
    if (filled_width(row) <= std::max(usual_filled_, needed_)) return false;
    return !has_optional_column_ || (!pads_cells_ && has_space_at_separator(row));
  }

  bool has_space_at_separator(const Row& row) const {
    for (Index i = 1; i < std::ssize(row.cells) && i <= needed_; ++i) {
      if (row.cells[i - 1].text.ends_with(' ') || row.cells[i].text.starts_with(' ')) return true;
    }
    return false;
  }

  std::string separator_;
  bool keep_wide_rows_;
  Index needed_;
  Index width_;
  Index narrowest_;
  Index usual_filled_ = 0;
  bool has_optional_column_ = false;
  bool pads_cells_ = false;
};

}  // namespace

Corpus table_pairs(Text text, const CorpusOptions& options) {
  Table table = parse_table(std::move(text.lines), text.name);
  const Columns columns = find_columns(table, options.columns, text.name);
  const RowChecker checker(table, columns, options.keep_wide_rows);
  const auto pair_in = [&](const Row& row) {
    return SentencePair{row.text(columns.places[0]), row.text(columns.places[1]), row.line};
  };
  const SentencePair header = columns.header ? pair_in(*columns.header) : SentencePair();

  Corpus corpus = {.layout = describe_layout(table, columns, checker.width())};
  corpus.pairs.reserve(table.lines.size());
  Index misfits = 0;
  for (RowReader rows = table.rows(); const std::optional<Row> row = rows.next();) {
    std::string().swap(table.lines[row->line - 1]);
    if (row->line <= header.line) continue;
    SentencePair pair = pair_in(*row);
    std::string_view flaw = checker.damage(*row);
    if (options.keep_empty && !flaw.empty()) {
      throw Error("{}, line {} has {}; {}", text.name, row->line, flaw,
                  table.quotes ? "put the cell in quotes" : "remove the extra separator");
    }
    if (!options.keep_empty && checker.too_short(*row) && row->filled() > 0 && flaw.empty()) {
      flaw = "too few columns";
    }
    if (!flaw.empty()) {
      corpus.skipped.push_back({row->line, std::string(flaw)});
      ++misfits;
    } else if (columns.header && pair.source == header.source && pair.target == header.target) {
      corpus.skipped.push_back({row->line, "the header again"});
    } else {
      add_pair(corpus, std::move(pair), options);
    }
  }

  // Prose with a comma here and there is no table.
  if (misfits > std::ssize(corpus.pairs) || (corpus.pairs.empty() && !options.keep_empty)) {
    throw Error(
        "{} holds {} when read as {} ({}); each row needs a sentence and its translation in "
        "those columns, or choose others",
        text.name, corpus.pairs.empty() ? "no sentence pairs" : "more broken rows than pairs",
        corpus.layout, first_complaint(corpus));
  }
  return corpus;
}

}  // namespace heed::text::detail
