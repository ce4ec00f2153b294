#include "text/corpus.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <unordered_map>
#include <utility>

#include "text/detail/corpus_parser.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/line_splitter.hpp"
#include "text/detail/table.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text {
namespace {

using detail::Row;
using detail::Table;
using detail::Treatment;
using Lines = std::vector<std::string>;

constexpr std::string_view blank_line = "blank line";

void add_pair(Corpus& corpus, SentencePair pair, const CorpusOptions& options) {
  if (options.keep_empty || (!pair.source.empty() && !pair.target.empty())) {
    corpus.pairs.push_back(std::move(pair));
  } else if (pair.source == pair.target) {
    corpus.skipped.push_back({pair.line, std::string(blank_line)});
  } else {
    corpus.skipped.push_back({pair.line, pair.source.empty() ? "empty source" : "empty target"});
  }
}

/// "line 2: empty source", for the first skipped line that is not merely blank.
std::string first_complaint(const Corpus& corpus) {
  const auto found = std::ranges::find_if(
      corpus.skipped, [](const SkippedLine& line) { return line.reason != blank_line; });
  if (found == corpus.skipped.end()) return "there is no text";
  return fmt::format("line {}: {}", found->line, found->reason);
}

// Two aligned files

Corpus align(Lines sources, const std::string& source_name, Lines targets,
             const std::string& target_name, const CorpusOptions& options) {
  if (!options.columns.empty()) {
    throw Error("columns can be chosen in one table, but {} and {} are read as a sentence a line",
                source_name, target_name);
  }
  const std::size_t count = std::min(sources.size(), targets.size());
  const Lines& longer = sources.size() > count ? sources : targets;
  const auto is_blank = [](const std::string& line) { return line.empty(); };
  if (!std::all_of(longer.begin() + count, longer.end(), is_blank)) {
    const auto blank = std::ranges::find_if(longer, is_blank);
    throw Error("{} has {} lines but {} has {}; each line needs its translation on the same line{}",
                source_name, sources.size(), target_name, targets.size(),
                blank == longer.end() ? ""
                                      : fmt::format(" (line {} of the longer file is blank)",
                                                    blank - longer.begin() + 1));
  }

  Corpus corpus = {.layout = "two aligned files"};
  for (Index i = 0; std::cmp_less(i, count); ++i) {
    add_pair(corpus, {std::move(sources[i]), std::move(targets[i]), i + 1}, options);
  }
  if (corpus.pairs.empty() && !options.keep_empty) {
    throw Error("{} and {} hold no sentence pairs ({}); each needs a sentence a line", source_name,
                target_name, first_complaint(corpus));
  }
  return corpus;
}

// One table

std::string text_of(const Row& row, Index column) {
  if (column >= std::ssize(row.cells)) return "";
  std::string text = detail::compose(detail::trim(row.cells[column].text));
  std::replace(text.begin(), text.end(), '\n', ' ');
  return text;
}

/// The two columns to read, from 0, and the row that names them, if they were chosen by name.
struct Columns {
  std::array<Index, 2> places = {0, 1};
  const Row* header = nullptr;
};

std::array<std::string, 2> split_choice(std::string_view choice) {
  const std::size_t comma = choice.find(',');
  if (std::ranges::count(choice, ',') == 1) {
    std::array names = {clean_line(choice.substr(0, comma)), clean_line(choice.substr(comma + 1))};
    if (!names[0].empty() && !names[1].empty()) return names;
  }
  throw Error("columns must be two numbers or header names, as in 2,1 or en,de, but got {}",
              detail::quote(choice));
}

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
  const std::string folded = detail::fold_case(name);
  std::vector<Index> exact;
  std::vector<Index> alike;
  for (Index column = 0; column < std::ssize(row.cells); ++column) {
    const std::string text = text_of(row, column);
    if (text == name) exact.push_back(column);
    if (detail::fold_case(text) == folded) alike.push_back(column);
  }
  return exact.empty() ? alike : exact;
}

std::string describe_first_row(const Table& table) {
  const Index width = detail::usual_width(table.rows);
  for (const Row& row : table.rows) {
    if (std::ssize(row.cells) != width || row.filled() < 2) continue;
    std::vector<std::string> cells(std::min<Index>(width, 12));
    for (Index i = 0; i < std::ssize(cells); ++i) cells[i] = detail::quote(text_of(row, i));
    return fmt::format("line {} has {}", row.line, fmt::join(cells, ", "));
  }
  return "no line has two columns";
}

Columns find_columns(const Table& table, std::string_view choice, std::string_view origin) {
  if (choice.empty()) return {};
  const std::array<std::string, 2> names = split_choice(choice);
  const std::array numbers = {numbered_column(names[0]), numbered_column(names[1])};
  if (numbers[0] && numbers[1]) return {.places = {*numbers[0], *numbers[1]}};

  for (const Row& row : table.rows) {
    const std::array found = {columns_named(names[0], row), columns_named(names[1], row)};
    if (found[0].empty() || found[1].empty()) continue;
    if (found[0].size() > 1 || found[1].size() > 1) {
      throw Error("{}, line {}: several columns are named {}; choose them by number", origin,
                  row.line, detail::quote(names[found[0].size() > 1 ? 0 : 1]));
    }
    return {.places = {found[0][0], found[1][0]}, .header = &row};
  }
  throw Error("{} has no header row with the columns {} and {} ({}); use its names, or numbers",
              origin, detail::quote(names[0]), detail::quote(names[1]), describe_first_row(table));
}

std::string describe_layout(const Table& table, const Columns& columns, Index width) {
  const std::string separator = table.separator == '\t'  ? "tab"
                                : table.separator == ',' ? "comma"
                                : table.separator == ';' ? "semicolon"
                                                         : detail::quote({&table.separator, 1});
  return fmt::format("{}-separated, columns {} and {} of {}{}{}", separator, columns.places[0] + 1,
                     columns.places[1] + 1, width,
                     columns.header ? fmt::format(", header on line {}", columns.header->line) : "",
                     table.quotes_are_text ? ", quotes kept as text" : "");
}

/// Finds the rows whose cells cannot be trusted to be the sentences.
class RowChecker {
 public:
  RowChecker(const Table& table, const Columns& columns)
      : by_tabs_(table.separator == '\t'),
        needed_(std::ranges::max(columns.places) + 1),
        width_(columns.header ? std::ssize(columns.header->cells)
                              : detail::usual_width(table.rows)),
        narrowest_(width_) {
    for (const Row& row : table.rows) {
      const bool is_data = !columns.header || row.line > columns.header->line;
      if (is_data && row.filled() >= needed_) {
        narrowest_ = std::min<Index>(narrowest_, std::ssize(row.cells));
      }
    }
  }

  Index width() const { return width_; }
  bool too_short(const Row& row) const { return std::ssize(row.cells) < needed_; }

  /// A comma inside an unquoted sentence cuts it in two, and its second half would pass for the
  /// translation. What gives it away is that the row has more cells than others.
  std::string_view damage(const Row& row) const {
    if (row.broken_quotes) return "a quote that does not close at the end of its cell";
    if (by_tabs_) return "";
    const bool overflows =
        std::any_of(row.cells.begin() + std::min<Index>(width_, std::ssize(row.cells)),
                    row.cells.end(), [](const detail::Cell& cell) { return !cell.text.empty(); });
    if (overflows || (std::ssize(row.cells) > narrowest_ && detail::has_spaced_cell(row))) {
      return "more columns than other rows, as if a sentence lacked its quotes";
    }
    return "";
  }

 private:
  bool by_tabs_;
  Index needed_;
  Index width_;
  Index narrowest_;
};

Corpus pairs_of(const Table& table, const std::string& origin, const CorpusOptions& options) {
  const Columns columns = find_columns(table, options.columns, origin);
  const RowChecker checker(table, columns);
  const auto pair_in = [&](const Row& row) {
    return SentencePair{text_of(row, columns.places[0]), text_of(row, columns.places[1]), row.line};
  };
  const SentencePair header = columns.header ? pair_in(*columns.header) : SentencePair();

  Corpus corpus = {.layout = describe_layout(table, columns, checker.width())};
  Index misfits = 0;
  for (const Row& row : table.rows) {
    if (row.line <= header.line) continue;
    SentencePair pair = pair_in(row);
    std::string_view flaw = checker.damage(row);
    if (options.keep_empty && !flaw.empty()) {
      throw Error("{}, line {} has {}; put the cell in quotes", origin, row.line, flaw);
    }
    if (!options.keep_empty && checker.too_short(row) && row.filled() > 0 && flaw.empty()) {
      flaw = "too few columns";
    }
    if (!flaw.empty()) {
      corpus.skipped.push_back({row.line, std::string(flaw)});
      ++misfits;
    } else if (columns.header && pair.source == header.source && pair.target == header.target) {
      corpus.skipped.push_back({row.line, "the header again"});
    } else {
      add_pair(corpus, std::move(pair), options);
    }
  }

  // Prose with a comma here and there is no table.
  if (misfits > std::ssize(corpus.pairs) || (corpus.pairs.empty() && !options.keep_empty)) {
    throw Error(
        "{} holds {} when read as {} ({}); each row needs a sentence and its translation in "
        "those columns, or choose others",
        origin, corpus.pairs.empty() ? "no sentence pairs" : "more broken rows than pairs",
        corpus.layout, first_complaint(corpus));
  }
  return corpus;
}

}  // namespace

Corpus detail::parse_pairs(std::string_view bytes, const std::string& name,
                           const CorpusOptions& options) {
  return pairs_of(
      parse_table(split_lines(bytes, name, Treatment::decoded, options.encoding).lines, name), name,
      options);
}

Corpus detail::parse_aligned(std::string_view source, const std::string& source_name,
                             std::string_view target, const std::string& target_name,
                             const CorpusOptions& options) {
  Lines sources = split_lines(source, source_name, Treatment::cleaned, options.encoding).lines;
  Lines targets = split_lines(target, target_name, Treatment::cleaned, options.encoding).lines;
  return align(std::move(sources), source_name, std::move(targets), target_name, options);
}

Corpus read_pairs(const std::filesystem::path& file, const CorpusOptions& options) {
  const std::string name = file.string();
  const Table table = detail::parse_table(
      detail::split_file(file, Treatment::decoded, options.encoding).lines, name);
  return pairs_of(table, name, options);
}

Corpus read_aligned(const std::filesystem::path& source, const std::filesystem::path& target,
                    const CorpusOptions& options) {
  Lines sources = read_lines(source, {.encoding = options.encoding});
  Lines targets = read_lines(target, {.encoding = options.encoding});
  return align(std::move(sources), source.string(), std::move(targets), target.string(), options);
}

Split hold_out(std::vector<SentencePair> pairs, Index count, Rng& rng) {
  if (count < 0) throw Error("hold_out: the count must be at least 0, but is {}", count);
  std::vector<std::vector<Index>> groups;  // the pairs of each distinct source
  std::unordered_map<std::string_view, std::size_t> group_of;
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    const auto [entry, is_new] = group_of.emplace(pairs[i].source, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  rng.shuffle(groups);

  std::vector<bool> held(pairs.size());
  Index taken = 0;
  for (const std::vector<Index>& group : groups) {
    if (taken + std::ssize(group) > std::min<Index>(count, std::ssize(pairs) - 1)) continue;
    taken += std::ssize(group);
    for (const Index i : group) held[i] = true;
  }
  Split split;
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    (held[i] ? split.held_out : split.training).push_back(std::move(pairs[i]));
  }
  return split;
}

}  // namespace heed::text
