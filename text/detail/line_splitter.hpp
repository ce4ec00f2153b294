// Bytes in, in pieces of any size; lines out. Files, pipes and bytes in memory all pass through it.
#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/detail/encoding.hpp"
#include "text/lines.hpp"

namespace heed::text::detail {

enum class Treatment {
  raw,      ///< UTF-8, cut at LF
  decoded,  ///< any encoding and line end, with the spaces left in: a table's first cell may be
            ///< empty
  cleaned,  ///< that, and then clean_line
};

class LineSplitter {
 public:
  LineSplitter(std::string name, Treatment treatment);

  void feed(std::string_view bytes);
  /// Says that no more bytes will come.
  void finish();
  /// Feeds whatever one read() gives, waiting if need be, and finishes at the end of the input.
  void read_from(int descriptor);

  /// Whether it has a line to give, or has finished.
  bool ready() const { return !lines_.empty() || finished_; }
  bool finished() const { return finished_; }
  /// The next of the lines that are complete so far.
  std::optional<Line> take();

 private:
  void decode();
  void split(std::string_view text);
  void extend_line(std::string_view piece);
  void end_line();
  void refuse_line(std::string_view problem);

  std::string name_;
  Treatment treatment_;
  std::optional<Encoding> encoding_;   // known once the first line is in
  std::optional<bool> cr_ends_lines_;  // likewise
  std::string undecoded_;
  std::string line_;
  std::deque<Line> lines_;
  Index count_ = 0;
  bool after_cr_ = false;
  bool discarding_ = false;  // the rest of a line that was too long
  bool finished_ = false;
};

/// All lines, or an Error for the first bad one.
std::vector<std::string> split_lines(std::string_view bytes, const std::string& name,
                                     Treatment treatment);
std::vector<std::string> split_file(const std::filesystem::path& file, Treatment treatment);

}  // namespace heed::text::detail
