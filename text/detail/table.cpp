#include "text/detail/table.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "text/detail/encoding.hpp"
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

/// Cuts lines into cells. With `quotes`, a cell in quotes may hold separators, line breaks and "".
class RowParser {
 public:
  RowParser(Lines lines, char separator, bool quotes)
      : lines_(lines), separator_(separator), quotes_(quotes) {}

  std::vector<Row> rows_from(std::size_t first) {
    std::vector<Row> rows;
    for (line_ = first; line_ < lines_.size(); ++line_) {
      Row& row = rows.emplace_back(Row{.line = static_cast<Index>(line_) + 1});
      for (rest_ = lines_[line_];; rest_.remove_prefix(1)) {
        row.cells.push_back(cell(row));
        if (rest_.empty()) break;
      }
    }
    return rows;
  }

 private:
  Cell cell(Row& row) {
    if (quotes_ && after_spaces(rest_).starts_with('"')) {
      if (std::optional<std::string> text = quoted_text()) return {std::move(*text), true};
      row.broken_quotes = true;
    }
    const std::string_view text = rest_.substr(0, rest_.find(separator_));
    rest_.remove_prefix(text.size());
    return {std::string(text), false};
  }

  /// Moves past a quoted cell. If it does not close at a cell's end, stays put and gives nothing,
  /// so that one stray quote cannot swallow the rows below it.
  std::optional<std::string> quoted_text() {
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

  Lines lines_;
  char separator_;
  bool quotes_;
  std::size_t line_ = 0;
  std::string_view rest_;
};

/// Excel's first line "sep=;" names the separator.
std::optional<char> declared_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP="))) return {};
  const char separator = line[4];
  const bool alone =
      line.find_first_not_of(std::string{separator, '"', ' '}, 5) == std::string_view::npos;
  return alone && holds(",;|\t:", {&separator, 1}) ? std::optional(separator) : std::nullopt;
}

/// How well a comma or semicolon explains the lines: the rows that it cuts into the usual number of
/// cells, and then those of them in which no space follows it, as one does in a sentence.
std::pair<Index, Index> fit(Lines lines, char separator) {
  std::vector<Row> rows = RowParser(lines, separator, true).rows_from(0);
  std::erase_if(rows, [](const Row& row) {
    const auto has_tab = [](const Cell& c) { return !c.quoted && holds(trim(c.text), "\t"); };
    return row.broken_quotes || row.filled() < 2 || std::ranges::any_of(row.cells, has_tab);
  });
  const Index width = usual_width(rows);
  std::erase_if(rows, [&](const Row& row) { return std::ssize(row.cells) != width; });
  return {std::ssize(rows), std::ssize(rows) - std::ranges::count_if(rows, has_spaced_cell)};
}

char detect_separator(Lines lines, std::string_view origin) {
  while (!lines.empty() && trim(lines.front()).empty()) lines = lines.subspan(1);
  if (lines.empty()) return '\t';
  lines = lines.first(std::min(lines.size(), lines_to_judge_by));
  const Index tabs =
      std::ranges::count_if(lines, [](const std::string& line) { return holds(trim(line), "\t"); });
  const auto commas = fit(lines, ',');
  const auto semicolons = fit(lines, ';');
  const Index best = std::max(commas, semicolons).first;

  if (tabs > 0 && tabs >= best) return '\t';
  if (best == 0) {
    throw Error(
        "{} has no two columns of text: put a tab, comma or semicolon between each sentence and "
        "its translation, or give two files with a sentence a line",
        origin);
  }
  if (commas == semicolons) {
    throw Error(
        "{} could be separated by commas or by semicolons; say which in a first line that reads "
        "sep=, or sep=;",
        origin);
  }
  return commas > semicolons ? ',' : ';';
}

bool is_rectangular(const std::vector<Row>& rows) {
  const Index width = usual_width(rows);
  return std::ranges::all_of(
      rows, [&](const Row& row) { return row.filled() == 0 || std::ssize(row.cells) == width; });
}

/// A program that quotes cells quotes every cell that holds a quote, and closes what it opens.
bool breaks_the_rules_of_quoting(const Row& row) {
  return row.broken_quotes || std::ranges::any_of(row.cells, [](const Cell& cell) {
           return cell.quoted ? holds(cell.text, "\t") && holds(cell.text, "\n")
                              : holds(cell.text, "\"");
         });
}

/// Such a program also has a reason: the cell needed quotes, or it quotes whole columns.
bool has_reason_to_quote(const std::vector<Row>& rows) {
  bool needed = false;
  bool quoted_comma = false;
  bool unquoted_comma = false;
  std::map<std::size_t, std::pair<Index, Index>> columns;  // how many cells are quoted, and not
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const auto& [text, quoted] = row.cells[column];
      if (quoted && (text.empty() || holds(text, "\"\t\n"))) needed = true;
      if (holds(text, ",")) (quoted ? quoted_comma : unquoted_comma) = true;
      if (!text.empty()) ++(quoted ? columns[column].first : columns[column].second);
    }
  }
  const auto all_quoted = [](const auto& column) {  // but perhaps for a header
    const auto [quoted, unquoted] = column.second;
    return unquoted == 0 || (unquoted == 1 && quoted > 2);
  };
  return needed || (quoted_comma && !unquoted_comma) || std::ranges::any_of(columns, all_quoted);
}

/// Spreadsheets quote cells between tabs as they do in CSV, but in most TSV files a quote is part
/// of the sentence. So quotes count only if the whole file bears that out.
Table parse_tabs(Lines lines, std::size_t first) {
  Table plain = {.quotes_are_text = true, .rows = RowParser(lines, '\t', false).rows_from(first)};
  if (std::ranges::none_of(lines, [](const std::string& line) { return holds(line, "\""); })) {
    plain.quotes_are_text = false;
    return plain;
  }
  Table quoted = {.rows = RowParser(lines, '\t', true).rows_from(first)};
  const bool spoils_shape =
      is_rectangular(plain.rows) && (quoted.rows.size() != plain.rows.size() ||
                                     usual_width(quoted.rows) < 2 || !is_rectangular(quoted.rows));
  if (spoils_shape || std::ranges::any_of(quoted.rows, breaks_the_rules_of_quoting) ||
      !has_reason_to_quote(quoted.rows)) {
    return plain;
  }
  return quoted;
}

}  // namespace

Index Row::filled() const {
  return std::ranges::count_if(cells, [](const Cell& cell) { return !trim(cell.text).empty(); });
}

Index usual_width(const std::vector<Row>& rows) {
  std::map<Index, Index> counts = {{0, 0}};
  for (const Row& row : rows) {
    if (row.filled() >= 2) ++counts[std::ssize(row.cells)];
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

bool has_spaced_cell(const Row& row) {
  return std::any_of(row.cells.begin() + 1, row.cells.end(),
                     [](const Cell& cell) { return !cell.quoted && cell.text.starts_with(' '); });
}

Table parse_table(const std::vector<std::string>& lines, std::string_view origin) {
  const std::optional<char> declared = lines.empty() ? std::nullopt : declared_separator(lines[0]);
  const char separator = declared ? *declared : detect_separator(lines, origin);
  const std::size_t first = declared ? 1 : 0;
  if (separator == '\t') return parse_tabs(lines, first);
  return {.separator = separator, .rows = RowParser(lines, separator, true).rows_from(first)};
}

}  // namespace heed::text::detail
