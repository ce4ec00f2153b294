// TMX:  <tu><tuv xml:lang="en"><seg>…</seg></tuv><tuv xml:lang="de"><seg>…</seg></tuv></tu>
// WMT:  <doc><src lang="en"><seg id="1">…</seg>…</src><ref lang="de"><seg
// id="1">…</seg>…</ref></doc>
#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include <expat.h>

#include "text/detail/encoding.hpp"
#include "text/detail/formats.hpp"
#include "text/detail/pairs.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

using namespace std::string_view_literals;

std::string attribute_value(const char** attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return "";
}

/// Gathers each sentence and its translations into a record, as the elements go by.
class XmlRecords {
 public:
  XmlRecords(bool is_tmx, const std::string& origin, const CorpusOptions& options)
      : is_tmx_(is_tmx),
        has_own_choice_(options.columns.empty()),
        collector_(is_tmx ? "TMX" : "WMT's XML", origin, options) {}

  void open(std::string_view name, const char** attributes, Index line) {
    if (sentence_ != nullptr) {
      // These hold the formatting codes of the document that was translated, such as <b>.
      constexpr std::array codes = {"bpt"sv, "ept"sv, "it"sv, "ph"sv, "ut"sv};
      if (code_depth_ > 0 || std::ranges::count(codes, name) > 0) ++code_depth_;
      ++depth_;
    } else if (name == "header") {
      source_language_ = attribute_value(attributes, "srclang");
    } else if (name == "tu") {
      records_.push_back({.line = line});
    } else if (name == "tuv" || name == "src" || name == "ref") {
      language_ = attribute_value(attributes, "xml:lang");
      if (language_.empty()) language_ = attribute_value(attributes, "lang");
      if (name == "src") source_language_ = language_;
    } else if (name == "seg" && !language_.empty()) {
      Record& record = record_for(attribute_value(attributes, "id"), line);
      sentence_ = &record.fields.emplace_back(Field{.name = language_}).text;
    }
  }

  void add_text(std::string_view text) {
    if (sentence_ != nullptr && code_depth_ == 0) *sentence_ += text;
  }

  void close(std::string_view name) {
    if (depth_ > 0) {
      --depth_;
      if (code_depth_ > 0) --code_depth_;
      return;
    }
    sentence_ = nullptr;
    if (name == "tuv" || name == "src" || name == "ref") language_.clear();
    if (name == (is_tmx_ ? "tu" : "doc")) pass_on_records();
  }

  Corpus finish() {
    pass_on_records();
    return collector_.finish();
  }

 private:
  Record& record_for(const std::string& id, Index line) {
    if (is_tmx_) return records_.empty() ? records_.emplace_back(Record{line}) : records_.back();
    // Segments without ids are matched in their order.
    const std::string key = id.empty() ? fmt::format("#{}", ++counts_[language_]) : id;
    const auto [entry, is_new] = record_of_.emplace(key, records_.size());
    if (is_new) records_.push_back({.line = line});
    return records_[entry->second];
  }

  void pass_on_records() {
    for (const Record& record : records_) {
      if (has_own_choice_) choose_languages(record);
      collector_.add(record);
    }
    records_.clear();
    record_of_.clear();
    counts_.clear();
  }

  /// A file with two languages needs no choice. The source is the one that it names, or the first.
  void choose_languages(const Record& record) {
    for (const Field& field : record.fields) {
      const std::string language = fold_case(field.name);
      if (std::ranges::count(languages_, language) == 0) languages_.push_back(language);
      if (languages_.size() > 2) collector_.ask_for_choice(record);
    }
    if (collector_.has_choice() || languages_.size() < 2) return;
    const std::string source = fold_case(source_language_);
    const auto is_source = [&](const std::string& language) {
      return language == source || language.starts_with(source + '-') ||
             source.starts_with(language + '-');
    };
    const bool swap =
        languages_[1] == source || (is_source(languages_[1]) && !is_source(languages_[0]));
    collector_.choose({languages_[swap ? 1 : 0], languages_[swap ? 0 : 1]});
  }

  bool is_tmx_;
  bool has_own_choice_;
  RecordCollector collector_;
  std::string source_language_;
  std::vector<std::string> languages_;
  std::vector<Record> records_;                   // of the open <tu> or <doc>
  std::map<std::string, std::size_t> record_of_;  // by the segment's id
  std::map<std::string, Index> counts_;           // of segments without one, by language
  std::string language_;
  std::string* sentence_ = nullptr;  // the text of the open <seg>
  int depth_ = 0;                    // of elements inside that
  int code_depth_ = 0;
};

/// Runs expat. It opens no file and no address, as it is given no handler for external entities,
/// and a file that declares an entity of any kind is refused.
class XmlParser {
 public:
  XmlParser(XmlRecords& records, const std::string& origin, Index lines_before)
      : records_(records),
        origin_(origin),
        lines_before_(lines_before),
        parser_(XML_ParserCreate("UTF-8"), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** list) {
      guard(self, [&](XmlParser& p) { p.records_.open(name, list, p.line()); });
    });
    XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
      guard(self, [&](XmlParser& p) { p.records_.close(name); });
    });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      guard(self, [&](XmlParser& p) { p.records_.add_text(std::string_view(text, size)); });
    });
    XML_SetEntityDeclHandler(parser_.get(), refuse_entity);
    XML_SetSkippedEntityHandler(parser_.get(), refuse_entity);
  }

  void parse(std::string_view text, bool is_last) {
    if (XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), is_last) ==
        XML_STATUS_OK) {
      return;
    }
    if (failure_) std::rethrow_exception(failure_);
    const XML_Error error = XML_GetErrorCode(parser_.get());
    if (error == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    if (is_last) throw Error("{} ends before its XML does; the file is incomplete", origin_);
    throw Error(
        "{}, line {}: this is not well-formed XML ({}); repair it, and write & as &amp; "
        "and < as &lt; in text",
        origin_, line(), XML_ErrorString(error));
  }

 private:
  Index line() const {
    return lines_before_ + static_cast<Index>(XML_GetCurrentLineNumber(parser_.get()));
  }

  /// An exception must not pass through C code, so it is kept until expat has returned.
  template <class Action>
  static void guard(void* self, const Action& action) {
    XmlParser& parser = *static_cast<XmlParser*>(self);
    try {
      if (!parser.failure_) action(parser);
    } catch (...) {
      parser.failure_ = std::current_exception();
      XML_StopParser(parser.parser_.get(), XML_FALSE);
    }
  }

  template <class... Rest>
  static void refuse_entity(void* self, const char* name, Rest... /*unused*/) {
    guard(self, [&](XmlParser& p) {
      throw Error("{}, line {}: heed reads no entities but XML's own; write out the text of {}",
                  p.origin_, p.line(), quote(name));
    });
  }

  XmlRecords& records_;
  const std::string& origin_;
  Index lines_before_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::exception_ptr failure_;
};

/// Found without the parser, since HTML and SGML, which are to be named, are not well-formed.
std::string root_element(std::span<const std::string> lines) {
  bool in_comment = false;
  for (std::string_view rest : lines) {
    while (true) {
      const std::size_t at = rest.find(in_comment ? "-->" : "<");
      if (at == std::string_view::npos) break;
      std::string name = in_comment ? "" : tag_name(rest.substr(at, 64));
      if (lower_ascii(rest.substr(at, 14)) == "<!doctype html") return "html";
      if (!name.empty() && name.front() != '?' && name.front() != '!') return name;
      in_comment = name.starts_with("!--");
      rest.remove_prefix(at + 1);
    }
  }
  return "";
}

}  // namespace

Corpus xml_pairs(Text text, const CorpusOptions& options) {
  const std::string root = root_element(text.lines);
  refuse_markup_formats(root, text.name);
  constexpr std::array one_language = {"srcset"sv, "refset"sv, "tstset"sv, "mteval"sv,
                                       "doc"sv,    "seg"sv,    "url"sv};
  if (std::ranges::count(one_language, root) > 0) {
    throw Error(
        "{} is a <seg> file of WMT or IWSLT, which holds one language; give it and its "
        "translation to --source and --target",
        text.name);
  }
  if (root != "tmx" && root != "dataset") {
    throw Error(
        "{} is XML of a kind that heed does not read (its root is {}); export it as TMX "
        "or CSV",
        text.name, quote(root));
  }

  // XML allows no space before its declaration, but editors leave some.
  std::size_t first = 0;
  while (trim(text.lines[first]).empty()) ++first;
  text.lines[first].erase(0, text.lines[first].find('<'));

  XmlRecords records(root == "tmx", text.name, options);
  XmlParser parser(records, text.name, static_cast<Index>(first));
  for (std::size_t i = first; i < text.lines.size(); ++i) {
    const std::string line = std::move(text.lines[i]) + '\n';
    for (std::size_t at = 0; at < line.size(); at += max_line_bytes) {
      parser.parse(std::string_view(line).substr(at, max_line_bytes), false);
    }
  }
  parser.parse("", true);
  return records.finish();
}

}  // namespace heed::text::detail
