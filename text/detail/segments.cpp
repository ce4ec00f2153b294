#include "text/detail/segments.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/error.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/formats.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

/// What "amp", "#228" or "#xE4" stands for; empty if it is no entity of XML.
std::string entity_text(std::string_view name) {
  constexpr std::array<std::array<std::string_view, 2>, 5> named = {
      {{"amp", "&"}, {"lt", "<"}, {"gt", ">"}, {"quot", "\""}, {"apos", "'"}}};
  for (const auto& [entity, text] : named) {
    if (name == entity) return std::string(text);
  }
  if (!name.starts_with('#')) return "";
  const bool hexadecimal = name.starts_with("#x") || name.starts_with("#X");
  name.remove_prefix(hexadecimal ? 2 : 1);
  std::uint32_t code = 0;
  const int base = hexadecimal ? 16 : 10;
  const char* const end = std::from_chars(name.data(), name.data() + name.size(), code, base).ptr;
  if (end != name.data() + name.size()) return "";
  const bool is_character = code > 0 && code < invalid_code && (code < 0xD800 || code > 0xDFFF);
  return is_character ? to_utf8(code) : "";
}

/// Replaces entities and unwraps CDATA. Any other & or < is part of the sentence.
std::string unescape_segment(std::string_view rest) {
  constexpr std::string_view cdata = "<![CDATA[";
  constexpr std::size_t longest_entity = 12;
  std::string text;
  while (!rest.empty()) {
    if (rest.starts_with(cdata)) {
      const std::size_t end = std::min(rest.find("]]>"), rest.size());
      text += rest.substr(cdata.size(), end - cdata.size());
      rest.remove_prefix(std::min(end + 3, rest.size()));
      continue;
    }
    const std::size_t end = rest.front() == '&' ? rest.substr(0, longest_entity).find(';') : 0;
    const bool may_be_entity = end > 0 && end != std::string_view::npos;
    const std::string entity = may_be_entity ? entity_text(rest.substr(1, end - 1)) : "";
    text += entity.empty() ? rest.substr(0, 1) : entity;
    rest.remove_prefix(entity.empty() ? 1 : end + 1);
  }
  return text;
}

/// Where the next <seg> or </seg> starts, or the size of the text.
std::size_t find_segment_tag(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string_view::npos; ++at) {
    const std::string name = tag_name(text.substr(at, 6));
    if (name == "seg" || name == "/seg") return at;
  }
  return text.size();
}

}  // namespace

SegmentScanner::SegmentScanner(std::string name) : name_(std::move(name)) {}

std::vector<Line> SegmentScanner::scan(std::string_view line, Index number) {
  number_ = number;
  line = trim(line);
  const bool is_transcript = (root_ == "doc" || root_ == "url") && !has_segments_;
  const bool is_tags =
      (line.starts_with('<') && line.ends_with('>')) || find_segment_tag(line) < line.size();
  if (is_transcript && place_ == Place::between_tags && !is_tags) {
    if (line.empty() && !has_plain_lines_) return {};
    has_plain_lines_ = true;
    return {{.number = number, .text = std::string(line)}};
  }

  while (!line.empty()) {
    if (place_ == Place::between_tags) {
      scan_between_tags(line);
    } else if (place_ == Place::in_tag) {
      scan_tag(line);
    } else if (place_ == Place::in_segment) {
      scan_segment(line);
    } else if (const std::size_t end = line.find("-->"); end != std::string_view::npos) {
      line.remove_prefix(end + 3);
      place_ = Place::between_tags;
    } else {
      break;
    }
  }
  if (place_ == Place::in_tag) pending_ += ' ';
  if (place_ == Place::in_segment) pending_ += '\n';
  if (pending_.size() > max_line_bytes) {
    throw Error("{}, line {}: this element is longer than the limit of {} bytes; close it", name_,
                start_, max_line_bytes);
  }
  return std::exchange(sentences_, {});
}

void SegmentScanner::finish() const {
  if (place_ != Place::between_tags) {
    throw Error("{} ends inside what starts on line {}; the file is incomplete", name_, start_);
  }
  if (!has_segments_ && !has_plain_lines_) {
    throw Error("{} is XML with no <seg> elements; save its text with a sentence a line", name_);
  }
}

/// Text in a <title> or the like is passed over. Text in no element would be lost, so is refused.
void SegmentScanner::scan_between_tags(std::string_view& rest) {
  const std::string_view text = rest.substr(0, rest.find('<'));
  const bool in_no_element = last_tag_.starts_with('/') || last_tag_ == "doc" || last_tag_ == "p";
  if (in_no_element && has_segments_ && !trim(text).empty()) {
    throw Error("{}, line {}: {} is outside any <seg>; put it in one, or remove it", name_, number_,
                quote(trim(text)));
  }
  rest.remove_prefix(text.size());
  if (rest.empty()) return;
  place_ = rest.starts_with("<!--") ? Place::in_comment : Place::in_tag;
  start_ = number_;
}

void SegmentScanner::scan_tag(std::string_view& rest) {
  // A bare < in a title opens no tag, and must not swallow the next one.
  const std::size_t end = rest.find_first_of("<>", pending_.empty() ? 1 : 0);
  pending_ += rest.substr(0, end);
  rest.remove_prefix(std::min(end, rest.size()));
  if (rest.empty()) return;
  const std::string tag = std::exchange(pending_, {});
  place_ = Place::between_tags;
  if (rest.front() == '<') return;
  rest.remove_prefix(1);
  read_tag(tag);
}

void SegmentScanner::scan_segment(std::string_view& rest) {
  const std::size_t end = find_segment_tag(rest);
  pending_ += rest.substr(0, end);
  rest.remove_prefix(end);
  if (rest.empty()) return;
  if (!rest.starts_with("</")) {
    throw Error("{}, line {}: this <seg> is not closed; end it with </seg>", name_, start_);
  }
  end_segment();
}

void SegmentScanner::read_tag(std::string_view tag) {
  last_tag_ = tag_name(tag);
  if (last_tag_ == "!doctype" && lower_ascii(tag).find(" html") != std::string::npos) {
    refuse_markup_formats("html", name_);
  }
  if (last_tag_ == "!entity") {
    throw Error("{}, line {}: heed reads no XML that declares entities; write their text out",
                name_, number_);
  }
  if (root_.empty() && !last_tag_.starts_with('?') && !last_tag_.starts_with('!')) {
    root_ = last_tag_;
    refuse_markup_formats(root_, name_);
    if (root_ == "tmx") {
      throw Error("{} is TMX, which holds both languages; only --pairs takes it", name_);
    }
  }
  if (last_tag_ == "seg") {
    has_segments_ = true;
    place_ = Place::in_segment;
    if (tag.ends_with('/')) end_segment();
  } else if (last_tag_ == "doc") {
    start_document(tag);
  } else if (last_tag_ == "srcset" || last_tag_ == "refset" || last_tag_ == "tstset") {
    reference_id_ =
        fmt::format("{} {} {}", last_tag_, attribute(tag, "refid"), attribute(tag, "sysid"));
  } else if (last_tag_ == "src" || last_tag_ == "ref" || last_tag_ == "hyp") {
    if (++texts_in_document_ > 1) refuse_several_texts();
  }
}

void SegmentScanner::start_document(std::string_view tag) {
  texts_in_document_ = 0;
  const std::string id(attribute(tag, "docid"));
  if (id.empty()) return;
  const std::string author = fmt::format("{} {}", reference_id_, attribute(tag, "sysid"));
  if (author_of_.emplace(id, author).first->second != author) refuse_several_texts();
  documents_.push_back(id);
}

void SegmentScanner::end_segment() {
  sentences_.push_back({.number = start_, .text = unwrap(unescape_segment(pending_))});
  pending_.clear();
  place_ = Place::between_tags;
}

void SegmentScanner::refuse_several_texts() const {
  throw Error("{}, line {}: the file holds several versions of this document; {}", name_, number_,
              root_ == "dataset" ? "give it to --pairs, or split it with WMT's wmt-unwrap"
                                 : "put each language and each reference in a file of its own");
}

}  // namespace heed::text::detail
