#include "text/corpus.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <span>
#include <utility>

#include "text/detail/corpus_parser.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/formats.hpp"
#include "text/detail/line_splitter.hpp"
#include "text/detail/pairs.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text {
namespace {

using detail::Text;
using detail::Treatment;

std::span<const std::string> after_blank_lines(std::span<const std::string> lines) {
  while (!lines.empty() && detail::trim(lines.front()).empty()) lines = lines.subspan(1);
  return lines;
}

/// One file of JSON Lines can be a list of targets. Two with the same keys are records.
void refuse_records(const Text& source, const Text& target) {
  if (source.lines.empty() || target.lines.empty()) return;
  const std::vector<std::string> keys = detail::json_keys(source.lines.front());
  if (!keys.empty() && keys == detail::json_keys(target.lines.front())) {
    throw Error(
        "{} and {} are JSON Lines, and not a sentence a line; put both languages in each object "
        "and give that file to --pairs, or take the text out, as `jq -r .KEY` does",
        source.name, target.name);
  }
}

void check_document_order(const Text& source, const Text& target) {
  const auto [one, other] = std::ranges::mismatch(source.documents, target.documents);
  if (one == source.documents.end() || other == target.documents.end()) return;
  if (std::ranges::find(target.documents, *one) == target.documents.end()) return;  // other ids
  throw Error("{} has the document {} where {} has {}; put their documents in the same order",
              source.name, detail::quote(*one), target.name, detail::quote(*other));
}

void check_line_counts(const Text& source, const Text& target) {
  const std::size_t count = std::min(source.lines.size(), target.lines.size());
  const Text& longer = source.lines.size() > count ? source : target;
  const auto is_blank = [](const std::string& line) { return line.empty(); };
  if (std::all_of(longer.lines.begin() + count, longer.lines.end(), is_blank)) return;
  const std::size_t blank = std::ranges::find_if(longer.lines, is_blank) - longer.lines.begin();
  throw Error("{} has {} {} but {} has {}; each line needs its translation on the same line{}",
              source.name, source.lines.size(), source.numbers.empty() ? "lines" : "sentences",
              target.name, target.lines.size(),
              blank == longer.lines.size()
                  ? ""
                  : fmt::format(" (line {} of the longer file is blank)", longer.number_of(blank)));
}

Corpus align(Text source, Text target, const CorpusOptions& options) {
  if (!options.columns.empty()) {
    throw Error("columns can be chosen in one table, but {} and {} are read as a sentence a line",
                source.name, target.name);
  }
  detail::refuse_text_formats(after_blank_lines(source.lines), source.name);
  detail::refuse_text_formats(after_blank_lines(target.lines), target.name);
  refuse_records(source, target);
  check_document_order(source, target);
  check_line_counts(source, target);

  const std::size_t count = std::min(source.lines.size(), target.lines.size());
  Corpus corpus = {.layout = "two aligned files"};
  corpus.pairs.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    detail::add_pair(corpus,
                     {std::move(source.lines[i]), std::move(target.lines[i]), source.number_of(i)},
                     options);
  }
  if (corpus.pairs.empty() && !options.keep_empty) {
    throw Error("{} and {} hold no sentence pairs ({}); each needs a sentence a line", source.name,
                target.name, detail::first_complaint(corpus));
  }
  return corpus;
}

Corpus pairs_in(Text text, const CorpusOptions& options) {
  const std::span<const std::string> lines = after_blank_lines(text.lines);
  if (lines.empty() && !options.keep_empty) {
    throw Error("{} holds no sentence pairs: it is empty", text.name);
  }
  if (!lines.empty() && detail::starts_markup(lines.front())) {
    return detail::xml_pairs(std::move(text), options);
  }
  detail::refuse_text_formats(lines, text.name);
  if (!lines.empty()) detail::refuse_text_formats(lines.first(1), text.name);  // an array a line
  if (detail::are_json_lines(lines)) return detail::json_pairs(std::move(text), options);
  return detail::table_pairs(std::move(text), options);
}

}  // namespace

Corpus detail::parse_pairs(std::string_view bytes, const std::string& name,
                           const CorpusOptions& options) {
  return pairs_in(split_lines(bytes, name, Treatment::decoded, options.encoding), options);
}

Corpus detail::parse_aligned(std::string_view source, const std::string& source_name,
                             std::string_view target, const std::string& target_name,
                             const CorpusOptions& options) {
  Text sources = split_lines(source, source_name, Treatment::cleaned, options.encoding);
  Text targets = split_lines(target, target_name, Treatment::cleaned, options.encoding);
  return align(std::move(sources), std::move(targets), options);
}

Corpus read_pairs(const std::filesystem::path& file, const CorpusOptions& options) try {
  return pairs_in(detail::split_file(file, Treatment::decoded, options.encoding), options);
} catch (const std::bad_alloc&) {
  throw Error("{} does not fit in memory; use a part of it", file.string());
}

Corpus read_aligned(const std::filesystem::path& source, const std::filesystem::path& target,
                    const CorpusOptions& options) try {
  Text sources = detail::split_file(source, Treatment::cleaned, options.encoding);
  Text targets = detail::split_file(target, Treatment::cleaned, options.encoding);
  return align(std::move(sources), std::move(targets), options);
} catch (const std::bad_alloc&) {
  throw Error("{} and {} do not fit in memory; use a part of them", source.string(),
              target.string());
}

Split hold_out(std::vector<SentencePair> pairs, Index count, Rng& rng) {
  if (count < 0) throw Error("hold_out: the count must be at least 0, but is {}", count);
  // The pairs with one source are a group, which is known by the position of its first pair.
  std::vector<Index> group_of(pairs.size());
  std::vector<Index> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return std::string_view(pairs[i].source); });
  std::vector<Index> sizes(pairs.size());
  for (Index first = -1; const Index i : order) {
    if (first < 0 || pairs[i].source != pairs[first].source) first = i;
    group_of[i] = first;
    ++sizes[first];
  }
  order.clear();
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    if (group_of[i] == i) order.push_back(i);
  }
  rng.shuffle(order);

  std::vector<bool> held(pairs.size());
  Index taken = 0;
  for (const Index group : order) {
    if (taken + sizes[group] > std::min<Index>(count, std::ssize(pairs) - 1)) continue;
    taken += sizes[group];
    held[group] = true;
  }
  Split split = {.training = std::move(pairs)};
  std::size_t kept = 0;
  for (std::size_t i = 0; i < group_of.size(); ++i) {
    SentencePair pair = std::move(split.training[i]);
    (held[group_of[i]] ? split.held_out.emplace_back() : split.training[kept++]) = std::move(pair);
  }
  split.training.resize(kept);
  return split;
}

}  // namespace heed::text
