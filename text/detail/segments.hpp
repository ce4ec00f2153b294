// The sentences in the files of WMT and IWSLT: one in each <seg> element.
//
// An XML parser cannot read these. WMT's are SGML, with bare & and < in the sentences and
// attributes without quotes, and IWSLT's training files have plain lines between their tags.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.hpp"
#include "text/lines.hpp"

namespace heed::text::detail {

class SegmentScanner {
 public:
  /// `name` is for errors.
  explicit SegmentScanner(std::string name);

  /// The sentences that end on this line, not yet cleaned. Each has the number of its first line.
  std::vector<Line> scan(std::string_view line, Index number);
  /// It is an Error if the input stopped inside a sentence, or had none.
  void finish() const;

  /// The ids of the documents so far, in their order.
  const std::vector<std::string>& documents() const { return documents_; }

 private:
  enum class Place { between_tags, in_tag, in_comment, in_segment };

  void scan_between_tags(std::string_view& rest);
  void scan_tag(std::string_view& rest);
  void scan_segment(std::string_view& rest);
  void read_tag(std::string_view tag);
  void start_document(std::string_view tag);
  void end_segment();
  [[noreturn]] void refuse_several_texts() const;

  std::string name_;
  Place place_ = Place::between_tags;
  std::string pending_;  // the tag or the sentence so far
  Index start_ = 0;      // the line on which that began
  Index number_ = 0;
  std::string root_;
  std::string last_tag_;
  std::vector<Line> sentences_;
  bool has_segments_ = false;
  bool has_plain_lines_ = false;

  // A file may hold a text with its translations, which must not be taken for one long text.
  std::string reference_id_;
  std::vector<std::string> documents_;
  std::map<std::string, std::string> author_of_;  // for each document
  int texts_in_document_ = 0;
};

}  // namespace heed::text::detail
