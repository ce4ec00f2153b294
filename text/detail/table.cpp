#include "text/detail/table.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "text/detail/encoding.hpp"
#include "text/detail/unicode.hpp"
#include "text/lines.hpp"

namespace heed::text::detail {
namespace {

using Lines = std::span<const std::string>;

constexpr std::size_t lines_to_judge_by = 1000;

bool holds(std::string_view text, std::string_view any_of) {
  return text.find_first_of(any_of) != std::string_view::npos;
}

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

/// Where the cell at the start of the text ends. Bars count only with space or nothing beside them.
std::size_t cell_end(std::string_view text, std::string_view separator) {
  std::size_t at = text.find(separator);
  for (; separator == bars && at != std::string_view::npos; at = text.find(separator, at + 1)) {
    const std::string_view before = text.substr(0, at);
    const std::string_view after = text.substr(at + bars.size());
    if ((before.empty() || before.ends_with(' ') || before.ends_with("\u00A0")) &&
        (after.empty() || after.starts_with(' ') || after.starts_with("\u00A0"))) {
      break;
    }
  }
  return std::min(at, text.size());
}

/// Excel's first line "sep=;" names the separator.
std::optional<std::string> declared_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP="))) return {};
  const char separator = line[4];
  const bool alone =
      line.find_first_not_of(std::string{separator, '"', ' '}, 5) == std::string_view::npos;
  if (!alone || !holds(",;|\t:", {&separator, 1})) return std::nullopt;
  return std::string(1, separator);
}

/// How well a comma or semicolon explains the lines: the rows that it cuts into the usual number of
/// cells, and then those of them in which no space follows it, as one does in a sentence.
std::pair<Index, Index> fit(Lines lines, std::string_view separator) {
  std::vector<Row> rows;
  for (RowReader reader(lines, separator, true); std::optional<Row> row = reader.next();) {
    rows.push_back(std::move(*row));
  }
  std::erase_if(rows, [](const Row& row) {
    const auto has_tab = [](const Cell& c) { return !c.quoted && holds(trim(c.text), "\t"); };
    return row.broken_quotes || row.filled() < 2 || std::ranges::any_of(row.cells, has_tab);
  });
  Widths widths;
  for (const Row& row : rows) widths.add(row);
  const Index width = widths.usual();
  std::erase_if(rows, [&](const Row& row) { return std::ssize(row.cells) != width; });
  return {std::ssize(rows), std::ssize(rows) - std::ranges::count_if(rows, has_spaced_cell)};
}

std::string_view detect_separator(Lines lines, std::string_view origin) {
  while (!lines.empty() && trim(lines.front()).empty()) lines = lines.subspan(1);
  if (lines.empty()) return "\t";
  lines = lines.first(std::min(lines.size(), lines_to_judge_by));
  const Index tabs =
      std::ranges::count_if(lines, [](const std::string& line) { return holds(trim(line), "\t"); });
  const auto commas = fit(lines, ",");
  const auto semicolons = fit(lines, ";");
  const Index best = std::max(commas, semicolons).first;

  // Sentences hold commas far more often than bars, so only a clean CSV file outweighs the bars.
  const Index barred = std::ranges::count_if(
      lines, [](const std::string& line) { return cell_end(line, bars) < line.size(); });
  if (barred > tabs && 2 * barred > best) {
    const Index unspaced = std::max(commas.second, semicolons.second);
    if (barred > unspaced || (barred == unspaced && !holds(lines.front(), "\""))) return bars;
  }
  if (tabs > 0 && tabs >= best) return "\t";
  if (best == 0) {
    throw Error(
        "{} has no two columns of text: put a tab, comma, semicolon or ||| between each sentence "
        "and "
        "its translation, or give two files with a sentence a line",
        origin);
  }
  if (commas == semicolons) {
    throw Error(
        "{} could be separated by commas or by semicolons; say which in a first line that reads "
        "sep=, or sep=;",
        origin);
  }
  return commas > semicolons ? "," : ";";
}

/// A program that quotes cells quotes every cell that holds a quote, and closes what it opens.
bool breaks_the_rules_of_quoting(const Row& row) {
  return row.broken_quotes || std::ranges::any_of(row.cells, [](const Cell& cell) {
           return cell.quoted ? holds(cell.text, "\t") && holds(cell.text, "\n")
                              : holds(cell.text, "\"");
         });
}

/// Such a program also has a reason: the cell needed quotes, or it quotes whole columns.
class ReasonsToQuote {
 public:
  void add(const Row& row) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const auto& [text, quoted] = row.cells[column];
      if (quoted && (text.empty() || holds(text, "\"\t\n"))) needed_ = true;
      if (holds(text, ",")) (quoted ? quoted_comma_ : unquoted_comma_) = true;
      if (!text.empty()) ++(quoted ? columns_[column].first : columns_[column].second);
    }
  }

  bool any() const {
    const auto all_quoted = [](const auto& column) {  // but perhaps for a header
      const auto [quoted, unquoted] = column.second;
      return unquoted == 0 || (unquoted == 1 && quoted > 2);
    };
    return needed_ || (quoted_comma_ && !unquoted_comma_) ||
           std::ranges::any_of(columns_, all_quoted);
  }

 private:
  bool needed_ = false;
  bool quoted_comma_ = false;
  bool unquoted_comma_ = false;
  std::map<std::size_t, std::pair<Index, Index>> columns_;  // how many cells are quoted, and not
};

Widths widths_of(RowReader rows) {
  Widths widths;
  while (const std::optional<Row> row = rows.next()) widths.add(*row);
  return widths;
}

/// Spreadsheets quote cells between tabs as they do in CSV, but in most TSV files a quote is part
/// of the sentence. So quotes count only if the whole file bears that out.
bool quotes_wrap_cells(Lines lines, std::size_t first) {
  Widths quoted;
  ReasonsToQuote reasons;
  for (RowReader rows(lines, "\t", true, first); const std::optional<Row> row = rows.next();) {
    if (breaks_the_rules_of_quoting(*row)) return false;
    quoted.add(*row);
    reasons.add(*row);
  }
  if (!reasons.any()) return false;
  const Widths plain = widths_of(RowReader(lines, "\t", false, first));
  return !plain.all_equal() ||
         (quoted.rows() == plain.rows() && quoted.usual() >= 2 && quoted.all_equal());
}

}  // namespace

Index Row::filled() const {
  return std::ranges::count_if(cells, [](const Cell& cell) { return !trim(cell.text).empty(); });
}

std::string Row::text(Index column) const {
  if (column >= std::ssize(cells)) return "";
  std::string clean = compose(trim(cells[column].text));
  std::replace(clean.begin(), clean.end(), '\n', ' ');
  return clean;
}

RowReader::RowReader(Lines lines, std::string_view separator, bool quotes, std::size_t first)
    : lines_(lines), separator_(separator), quotes_(quotes), line_(first) {}

std::optional<Row> RowReader::next() {
  if (line_ >= lines_.size()) return std::nullopt;
  Row row = {.line = static_cast<Index>(line_) + 1};
  for (rest_ = lines_[line_];; rest_.remove_prefix(separator_.size())) {
    row.cells.push_back(cell(row));
    if (rest_.empty()) break;
  }
  ++line_;
  return row;
}

Cell RowReader::cell(Row& row) {
  if (quotes_ && after_spaces(rest_).starts_with('"')) {
    if (std::optional<std::string> text = quoted_text()) return {std::move(*text), true};
    row.broken_quotes = true;
  }
  const std::string_view text = rest_.substr(0, cell_end(rest_, separator_));
  rest_.remove_prefix(text.size());
  return {std::string(text), false};
}

/// Moves past a quoted cell. If it does not close at a cell's end, stays put and gives nothing,
/// so that one stray quote cannot swallow the rows below it.
std::optional<std::string> RowReader::quoted_text() {
  std::string text;
  std::size_t line = line_;
  std::string_view rest = after_spaces(rest_).substr(1);
  while (true) {
    const std::size_t quote = rest.find('"');
    text += rest.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (++line == lines_.size() || text.size() > max_line_bytes) return std::nullopt;
      text += '\n';
      rest = lines_[line];
      continue;
    }
    rest.remove_prefix(quote + 1);
    if (!rest.starts_with('"')) break;
    text += '"';
    rest.remove_prefix(1);
  }
  const std::string_view gap = rest.substr(0, rest.find(separator_));
  if (!trim(gap).empty()) return std::nullopt;
  line_ = line;
  rest_ = rest.substr(gap.size());
  return text;
}

void Widths::add(const Row& row) {
  ++rows_;
  const Index filled = row.filled();
  if (filled >= 1) seen_.insert(std::ssize(row.cells));
  if (filled >= 2) ++counts_[std::ssize(row.cells)];
}

Index Widths::usual() const {
  return std::ranges::max_element(counts_, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

bool Widths::all_equal() const { return seen_.empty() || seen_ == std::set{usual()}; }

bool has_spaced_cell(const Row& row) {
  return std::any_of(row.cells.begin() + 1, row.cells.end(),
                     [](const Cell& cell) { return !cell.quoted && cell.text.starts_with(' '); });
}

Table parse_table(std::vector<std::string> lines, std::string_view origin) {
  const auto declared = lines.empty() ? std::nullopt : declared_separator(lines[0]);
  Table table = {.lines = std::move(lines), .first = declared ? 1U : 0U};
  table.separator = declared ? *declared : detect_separator(table.lines, origin);
  table.quotes = table.separator != bars;
  if (table.separator == "\t") {
    const bool has_quotes =
        std::ranges::any_of(table.lines, [](const std::string& line) { return holds(line, "\""); });
    table.quotes = has_quotes && quotes_wrap_cells(table.lines, table.first);
    table.quotes_are_text = has_quotes && !table.quotes;
  }
  table.width = widths_of(table.rows()).usual();
  return table;
}

}  // namespace heed::text::detail
