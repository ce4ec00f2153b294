// Which encoding a text is in, and whether a line is good text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/detail/converter.hpp"

namespace heed::text::detail {

inline constexpr std::string_view byte_order_mark = "\uFEFF";

/// Turns an input into UTF-8 in two stages: UTF-16 and UTF-32 before it is cut into lines, and the
/// legacy encodings afterwards, so that each line can be checked against its own bytes.
class Decoder {
 public:
  /// `encoding` is what the user named, or empty. With `detect`, UTF-16 is recognised, and so is
  /// the encoding that an XML file declares.
  Decoder(const std::string& encoding, bool detect);

  /// Settles what the first bytes of the input can settle. `origin` is for errors.
  void start(std::string_view bytes, std::string_view origin);
  /// The first stage. It leaves an unfinished character in `bytes`.
  std::string take(std::string& bytes);
  /// The second stage. `following` is as much of the input after the line as has arrived.
  /// Returns what is wrong with the line, with the remedy; empty if nothing is.
  std::string decode_line(std::string& line, std::string_view following);

 private:
  std::string check_utf8(std::string_view line);

  bool detect_;
  std::optional<Converter> wide_;
  std::optional<Converter> legacy_;
  bool only_ascii_so_far_ = true;
  bool has_shown_utf8_ = false;
  bool has_advised_ = false;
};

/// "byte 4 (0xE9) is not valid UTF-8", or empty if the line is.
std::string encoding_problem(std::string_view line);

/// What valid UTF-8 can hold but no sentence does, with the remedy; empty if there is nothing.
std::string content_problem(std::string_view line);

/// Without white space or byte order marks at either end.
std::string_view trim(std::string_view text);

/// Each line break, with the indentation around it, becomes one space.
std::string unwrap(std::string_view text);

}  // namespace heed::text::detail
