#include "text/detail/columns.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "text/detail/unicode.hpp"
#include "text/lines.hpp"

namespace heed::text::detail {
namespace {

constexpr Index most_columns_judged = 32;
constexpr Index most_labels = 100;

std::optional<Index> numbered_column(const std::string& name) {
  int number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc() || end != name.data() + name.size()) return std::nullopt;
  if (number < 1) throw Error("columns are numbered from 1, so there is no column {}", number);
  return number - 1;
}

/// The columns of `row` with this name, in any case unless one has it exactly.
std::vector<Index> columns_named(const std::string& name, const Row& row) {
  if (const std::optional<Index> number = numbered_column(name)) return {*number};
  const std::string folded = fold_case(name);
  std::vector<Index> exact;
  std::vector<Index> alike;
  for (Index column = 0; column < std::ssize(row.cells); ++column) {
    const std::string text = row.text(column);
    if (text == name) exact.push_back(column);
    if (fold_case(text) == folded) alike.push_back(column);
  }
  return exact.empty() ? alike : exact;
}

/// The first row of the usual width, which is the header if there is one.
std::optional<Row> first_full_row(const Table& table) {
  for (RowReader rows = table.rows(); std::optional<Row> row = rows.next();) {
    if (std::ssize(row->cells) == table.width && row->filled() >= 2) return row;
  }
  return std::nullopt;
}

std::string describe_first_row(const Table& table) {
  const std::optional<Row> row = first_full_row(table);
  if (!row) return "no line has two columns";
  std::vector<std::string> cells(std::min<Index>(table.width, 12));
  for (Index i = 0; i < std::ssize(cells); ++i) cells[i] = quote(row->text(i));
  return fmt::format("line {} has {}", row->line, fmt::join(cells, ", "));
}

/// A number, a score, a date, a link, or a code such as doc7-s12.
bool is_id(std::string_view text) {
  if (text.starts_with("http://") || text.starts_with("https://")) {
    return text.find(' ') == std::string_view::npos;
  }
  const auto is_code = [](char c) { return c > ' ' && c <= '~'; };
  if (text.find_first_of("0123456789") != std::string_view::npos &&
      std::ranges::all_of(text, is_code)) {
    return true;
  }
  while (!text.empty()) {
    if (kind_of(take_character(text).code) == Kind::letter) return false;
  }
  return true;
}

/// What the cells of one column are like.
struct ColumnProfile {
  Index filled = 0;
  Index ids = 0;
  Index phrases = 0;             ///< of several words, or in a script that has no spaces
  Index short_names = 0;         ///< short, and not ending as a sentence does
  std::set<std::string> values;  ///< no more than it takes to tell labels from text

  void add(std::string text) {
    if (text.empty()) return;
    ++filled;
    if (is_id(text)) ++ids;
    const auto wide = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xE0; });
    if (wide >= 3 || text.find(' ') != std::string::npos) ++phrases;
    if (text.size() <= 40 && text.find_last_of(".!?") != text.size() - 1) ++short_names;
    if (std::ssize(values) < 2 * most_labels) values.insert(std::move(text));
  }

  bool holds_ids() const { return filled > 0 && 10 * ids >= 9 * filled; }
  bool holds_sentences() const { return !holds_ids() && 2 * phrases > filled; }
};

/// Labels, such as "train", "news" or "eng", are a few names that repeat while two other columns of
/// sentences do not.
bool holds_labels(const ColumnProfile& column, const std::vector<ColumnProfile>& all) {
  const auto varies_more = [&](const ColumnProfile& other) {
    return other.holds_sentences() && 2 * other.values.size() >= 3 * column.values.size();
  };
  return column.filled > 0 && column.short_names == column.filled &&
         std::ssize(column.values) <= most_labels && std::ranges::count_if(all, varies_more) >= 2;
}

/// Leaves out the rows down to `first`, which may be a header, unless there are no others.
std::vector<ColumnProfile> profile_columns(const Table& table, const Row& first) {
  std::vector<ColumnProfile> columns(std::min(table.width, most_columns_judged));
  const auto add = [&](const Row& row) {
    for (Index i = 0; i < std::ssize(columns); ++i) columns[i].add(row.text(i));
  };
  bool has_others = false;
  for (RowReader rows = table.rows(); const std::optional<Row> row = rows.next();) {
    if (row->line <= first.line || row->filled() < 2) continue;
    add(*row);
    has_others = true;
  }
  if (!has_others) add(first);
  return columns;
}

/// "en,de" if the first row is a header, which a choice by name also passes over, or else "2,4".
std::string suggest_choice(const Row& first, const std::vector<ColumnProfile>& columns, Index odd,
                           const std::vector<Index>& texts) {
  const std::array names = {first.text(texts[0]), first.text(texts[1])};
  const auto is_name = [](const std::string& name) {
    return !name.empty() && name.size() <= 40 && !name.ends_with('.') &&
           name.find_first_not_of("0123456789") != std::string::npos && one_line(name) == name &&
           name.find_first_of(",;!?'\"`$&|<>()\\") == std::string::npos;
  };
  const std::string above = first.text(odd);
  const bool stands_out = columns[odd].holds_ids() ? above.empty() || !is_id(above)
                                                   : !columns[odd].values.contains(above);
  if (!stands_out || !is_name(names[0]) || !is_name(names[1]) || names[0] == names[1]) {
    return fmt::format("{},{}", texts[0] + 1, texts[1] + 1);
  }
  const std::string choice = names[0] + ',' + names[1];
  return choice.find(' ') == std::string::npos ? choice : '"' + choice + '"';
}

/// With two columns there is nothing else to choose, so numbers are then a source like any other.
void refuse_ids_and_labels(const Table& table, const Columns& chosen, std::string_view origin) {
  const std::optional<Row> first = first_full_row(table);
  if (table.width < 3 || !first) return;
  const std::vector<ColumnProfile> columns = profile_columns(table, *first);
  if (std::ranges::count_if(columns, [](const auto& c) { return c.filled > 0; }) < 3) return;

  std::vector<Index> texts;
  std::optional<Index> odd;
  for (Index i = 0; i < std::ssize(columns); ++i) {
    if (!columns[i].holds_ids() && !holds_labels(columns[i], columns)) {
      if (columns[i].filled > 0) texts.push_back(i);
    } else if (!odd && (i == chosen.places[0] || i == chosen.places[1])) {
      odd = i;
    }
  }
  if (!odd || (*odd != chosen.places[0] && texts.size() < 2)) return;
  const std::string fault = fmt::format(
      "column {} of {} holds {} and not sentences ({})", *odd + 1, origin,
      columns[*odd].holds_ids() ? "numbers or ids" : "labels", describe_first_row(table));
  if (texts.size() < 2) {
    throw Error("{}; name the source's and the target's columns with --columns, as in 2,3", fault);
  }
  throw Error("{}; give --columns {}, or name that column if you do mean it", fault,
              suggest_choice(*first, columns, *odd, texts));
}

Columns columns_in_header(const Table& table, const std::array<std::string, 2>& names,
                          std::string_view origin) {
  for (RowReader rows = table.rows(); std::optional<Row> row = rows.next();) {
    const std::array found = {columns_named(names[0], *row), columns_named(names[1], *row)};
    if (found[0].empty() || found[1].empty()) continue;
    if (found[0].size() > 1 || found[1].size() > 1) {
      throw Error("{}, line {}: several columns are named {}; choose them by number", origin,
                  row->line, quote(names[found[0].size() > 1 ? 0 : 1]));
    }
    return {.places = {found[0][0], found[1][0]}, .header = std::move(row)};
  }
  throw Error("{} has no header row with the columns {} and {} ({}); use its names, or numbers",
              origin, quote(names[0]), quote(names[1]), describe_first_row(table));
}

}  // namespace

std::array<std::string, 2> split_choice(std::string_view choice) {
  const std::size_t comma = choice.find(',');
  if (std::ranges::count(choice, ',') == 1) {
    std::array names = {clean_line(choice.substr(0, comma)), clean_line(choice.substr(comma + 1))};
    if (!names[0].empty() && !names[1].empty()) return names;
  }
  throw Error("columns must be two numbers or header names, as in 2,1 or en,de, but got {}",
              quote(choice));
}

Columns find_columns(const Table& table, std::string_view choice, std::string_view origin) {
  if (choice.empty()) {
    refuse_ids_and_labels(table, {}, origin);
    return {};
  }
  const std::array<std::string, 2> names = split_choice(choice);
  const std::array numbers = {numbered_column(names[0]), numbered_column(names[1])};
  if (numbers[0] && numbers[1]) return {.places = {*numbers[0], *numbers[1]}};

  Columns columns = columns_in_header(table, names, origin);
  // R writes no name above its column of row numbers, so every name stands one column too far left.
  if (std::ssize(columns.header->cells) < table.width)
    refuse_ids_and_labels(table, columns, origin);
  return columns;
}

}  // namespace heed::text::detail
