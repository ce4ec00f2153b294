#include "text/detail/pairs.hpp"

#include <algorithm>
#include <utility>

#include "text/detail/columns.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

constexpr std::string_view blank_line = "blank line";
constexpr std::size_t most_names_listed = 12;

/// Language codes are written as en-GB, en_GB and EN-gb.
std::string standard_code(std::string_view name) {
  std::string code = fold_case(name);
  std::replace(code.begin(), code.end(), '_', '-');
  return code;
}

}  // namespace

void add_pair(Corpus& corpus, SentencePair pair, const CorpusOptions& options) {
  if (options.keep_empty || (!pair.source.empty() && !pair.target.empty())) {
    corpus.pairs.push_back(std::move(pair));
  } else if (pair.source == pair.target) {
    corpus.skipped.push_back({pair.line, std::string(blank_line)});
  } else {
    corpus.skipped.push_back({pair.line, pair.source.empty() ? "empty source" : "empty target"});
  }
}

std::string first_complaint(const Corpus& corpus) {
  const auto found = std::ranges::find_if(
      corpus.skipped, [](const SkippedLine& line) { return line.reason != blank_line; });
  if (found == corpus.skipped.end()) return "there is no text";
  return fmt::format("line {}: {}", found->line, found->reason);
}

RecordCollector::RecordCollector(std::string_view format, std::string origin,
                                 const CorpusOptions& options)
    : format_(format), origin_(std::move(origin)), options_(options) {
  if (!options.columns.empty()) choice_ = split_choice(options.columns);
}

void RecordCollector::choose(std::array<std::string, 2> names) { choice_ = std::move(names); }

void RecordCollector::ask_for_choice(const Record& record) {
  note_names(record);
  if (names_.size() < 2) {
    throw Error(
        "{} is {}, but line {} has no two texts side by side, a sentence and its translation",
        origin_, format_, record.line);
  }
  const auto is_plain = [](const std::string& name) { return quote(name) == '"' + name + '"'; };
  const bool has_example = names_.size() == 2 && std::ranges::all_of(names_, is_plain);
  throw Error(
      "{} is {} with text under {}; name the source and then the target, as in --columns {}",
      origin_, format_, list_names(), has_example ? names_[0] + ',' + names_[1] : "SOURCE,TARGET");
}

void RecordCollector::add(const Record& record) {
  note_names(record);
  const Field* const source = has_choice() ? find(record, choice_[0]) : nullptr;
  const Field* target = has_choice() ? find(record, choice_[1]) : nullptr;
  if (source == target && choice_[0] != choice_[1]) target = nullptr;  // en-GB, for en,en-GB
  found_both_ = found_both_ || (source != nullptr && target != nullptr);
  if (source == nullptr && target == nullptr && !record.fields.empty() && !options_.keep_empty) {
    corpus_.skipped.push_back({record.line, "neither the source nor the target is there"});
    return;
  }
  const auto text_of = [&](const Field* field) {
    if (field == nullptr) return std::string();
    const std::string problem =
        field->text.size() > max_line_bytes
            ? fmt::format("a sentence is longer than the limit of {} bytes", max_line_bytes)
            : content_problem(field->text);
    if (!problem.empty()) throw Error("{}, line {}: {}", origin_, record.line, problem);
    return compose(unwrap(field->text));
  };
  add_pair(corpus_, {text_of(source), text_of(target), record.line}, options_);
}

void RecordCollector::add_broken(Index line, std::string_view reason) {
  if (options_.keep_empty) throw Error("{}, line {}: {}; repair it", origin_, line, reason);
  corpus_.skipped.push_back({line, std::string(reason)});
  ++broken_;
}

Corpus RecordCollector::finish() {
  if (has_choice() && !found_both_ && !names_.empty()) {
    throw Error(
        "{} is {} that never has text under both {} and {}; give --columns two of its "
        "names: {}",
        origin_, format_, quote(choice_[0]), quote(choice_[1]), list_names());
  }
  if (broken_ > std::ssize(corpus_.pairs) || (corpus_.pairs.empty() && !options_.keep_empty)) {
    throw Error("{} is {}, but holds {} ({})", origin_, format_,
                corpus_.pairs.empty() ? "no sentence pairs" : "more broken lines than pairs",
                first_complaint(corpus_));
  }
  corpus_.layout = fmt::format("{}, {} to {}", format_, quote(choice_[0]), quote(choice_[1]));
  return std::move(corpus_);
}

/// The name as it is, or else in any case, or else with a region. Of equals, the first is taken.
const Field* RecordCollector::find(const Record& record, const std::string& name) const {
  for (const Field& field : record.fields) {
    if (field.name == name) return &field;
  }
  const std::string code = standard_code(name);
  for (const Field& field : record.fields) {
    if (standard_code(field.name) == code) return &field;
  }
  const Field* regional = nullptr;
  for (const Field& field : record.fields) {
    if (!record.by_language || !standard_code(field.name).starts_with(code + '-')) continue;
    if (regional == nullptr) regional = &field;
    if (regional->name != field.name) {
      throw Error("{}, line {}: {} could be {} or {}; give --columns the whole name", origin_,
                  record.line, quote(name), quote(regional->name), quote(field.name));
    }
  }
  return regional;
}

void RecordCollector::note_names(const Record& record) {
  for (const Field& field : record.fields) {
    if (names_.size() < most_names_listed && std::ranges::count(names_, field.name) == 0) {
      names_.push_back(field.name);
    }
  }
}

std::string RecordCollector::list_names() const {
  std::vector<std::string> quoted(names_.size());
  std::ranges::transform(names_, quoted.begin(), quote);
  return fmt::format("{}", fmt::join(quoted, ", "));
}

}  // namespace heed::text::detail
