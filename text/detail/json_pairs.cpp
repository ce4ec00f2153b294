#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "text/detail/encoding.hpp"
#include "text/detail/pairs.hpp"

namespace heed::text::detail {
namespace {

/// Takes the strings and numbers of one object, without building whatever else it holds.
class FieldReader final : public nlohmann::json::json_sax_t {
 public:
  /// A "translation" object hides the fields around it: "id" may be a number, or Indonesian.
  Record record(Index line) {
    return {line, std::move(has_translation_ ? translation_ : outer_), has_translation_};
  }

  bool start_object(std::size_t /*size*/) override {
    if (++depth_ == 2 && key_ == "translation") in_translation_ = has_translation_ = true;
    return true;
  }
  bool end_object() override {
    if (--depth_ == 1) in_translation_ = false;
    return true;
  }
  bool start_array(std::size_t /*size*/) override { return ++depth_ > 1; }
  bool end_array() override { return --depth_ > 0; }
  /// A key that comes twice leaves it open which text is meant.
  bool key(string_t& name) override {
    key_ = name;
    return !is_field() || keys_.emplace(depth_, name).second;
  }

  bool string(string_t& text) override { return add(std::move(text)); }
  bool number_integer(number_integer_t number) override { return add(std::to_string(number)); }
  bool number_unsigned(number_unsigned_t number) override { return add(std::to_string(number)); }
  bool number_float(number_float_t /*number*/, const string_t& text) override { return add(text); }
  bool null() override { return add(""); }
  bool boolean(bool /*value*/) override { return depth_ > 0; }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool is_field() const { return depth_ == (in_translation_ ? 2 : 1); }
  bool add(std::string text) {
    if (is_field()) (in_translation_ ? translation_ : outer_).push_back({key_, std::move(text)});
    return depth_ > 0;
  }

  int depth_ = 0;
  std::string key_;
  std::set<std::pair<int, std::string>> keys_;
  std::vector<Field> outer_;
  std::vector<Field> translation_;
  bool in_translation_ = false;
  bool has_translation_ = false;
};

std::optional<Record> parse_record(std::string_view line, Index number = 1) {
  FieldReader reader;
  line = trim(line);
  if (line.ends_with(',')) line.remove_suffix(1);  // left over from an array
  if (!nlohmann::json::sax_parse(line, &reader)) return std::nullopt;
  return reader.record(number);
}

/// Keys have no order, so only names that say which is the source can stand in for a choice.
void choose_by_name(RecordCollector& collector, const Record& record) {
  constexpr std::array<std::array<const char*, 2>, 3> usual = {
      {{"source", "target"}, {"src", "tgt"}, {"src", "trg"}}};
  const auto has = [&](const char* name) {
    return std::ranges::count(record.fields, name, &Field::name) > 0;
  };
  for (const auto& [source, target] : usual) {
    if (has(source) && has(target)) return collector.choose({source, target});
  }
  collector.ask_for_choice(record);
}

}  // namespace

/// The second line counts too, since the first may be the one that is broken.
bool are_json_lines(std::span<const std::string> lines) {
  const auto is_remark = [](std::string_view line) {
    return line.empty() || line.starts_with('#') || line.starts_with("//") ||
           line.starts_with("```");
  };
  while (!lines.empty() && is_remark(trim(lines[0]))) lines = lines.subspan(1);
  if (lines.empty() || !trim(lines[0]).starts_with('{')) return false;
  return parse_record(lines[0]) || (lines.size() > 1 && parse_record(lines[1]));
}

std::vector<std::string> json_keys(std::string_view line) {
  std::vector<std::string> keys;
  if (std::optional<Record> record = parse_record(line)) {
    for (Field& field : record->fields) keys.push_back(std::move(field.name));
  }
  return keys;
}

Corpus json_pairs(Text text, const CorpusOptions& options) {
  RecordCollector collector("JSON Lines", text.name, options);
  for (Index i = 0; i < std::ssize(text.lines); ++i) {
    const std::string line = std::move(text.lines[i]);
    if (trim(line).empty()) {
      collector.add({.line = i + 1});
    } else if (const std::optional<Record> record = parse_record(line, i + 1)) {
      if (!collector.has_choice()) choose_by_name(collector, *record);
      collector.add(*record);
    } else {
      collector.add_broken(i + 1, "not one valid JSON object");
    }
  }
  return collector.finish();
}

}  // namespace heed::text::detail
