// Bytes in, in pieces of any size; lines out. Files, pipes and bytes in memory all pass through it:
//   gzip → UTF-8 → lines → the sentences in <seg> elements → cleaning
#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/detail/encoding.hpp"
#include "text/detail/gzip.hpp"
#include "text/detail/segments.hpp"
#include "text/lines.hpp"

namespace heed::text::detail {

enum class Treatment {
  raw,      ///< UTF-8 unless an encoding is named, cut at LF
  decoded,  ///< any encoding and line end, with the spaces left in: a table's first cell may be
            ///< empty
  cleaned,  ///< that, and then clean_line; of a <seg> file, the sentences alone
};

class LineSplitter {
 public:
  LineSplitter(std::string name, Treatment treatment, const std::string& encoding = "");

  void feed(std::string_view bytes);
  /// Says that no more bytes will come.
  void finish();
  /// Feeds whatever one read gives, waiting if need be, and finishes at the end of the input.
  void read_from(int descriptor);

  /// Whether it has a line to give, or has finished.
  bool ready();
  bool finished() const { return finished_; }
  /// The next of the lines that are complete so far.
  std::optional<Line> take();

  /// The ids of the documents, if this is a <seg> file.
  std::vector<std::string> documents() const;

 private:
  bool unpack_piece();
  void accept(std::string_view bytes);
  void decode();
  void split(std::string_view text);
  void extend_line(std::string_view piece);
  void end_line(std::string_view following);
  void recognise(std::string_view first_line);
  void add_line(Line line);
  void refuse_line(Index number, std::string_view problem);

  std::string name_;
  Treatment treatment_;
  std::optional<GzipReader> gzip_;
  Decoder decoder_;
  std::optional<SegmentScanner> segments_;
  std::optional<bool> cr_ends_lines_;  // known once the first line is in
  std::optional<bool> is_markup_;      // known once there is a line that is not blank
  std::string undecoded_;
  std::string line_;
  std::deque<Line> lines_;
  Index count_ = 0;
  bool decoding_ = false;
  bool after_cr_ = false;
  bool discarding_ = false;  // the rest of a line that was too long
  bool finished_ = false;
};

/// A whole input.
struct Text {
  std::string name;
  std::vector<std::string> lines;
  // Only for a <seg> file:
  std::vector<Index> numbers;  ///< where each of `lines` stood
  std::vector<std::string> documents;

  Index number_of(std::size_t i) const {
    return numbers.empty() ? static_cast<Index>(i) + 1 : numbers[i];
  }
};

/// All lines, or an Error for the first bad one.
Text split_lines(std::string_view bytes, const std::string& name, Treatment treatment,
                 const std::string& encoding = "");
Text split_file(const std::filesystem::path& file, Treatment treatment,
                const std::string& encoding = "");

}  // namespace heed::text::detail
