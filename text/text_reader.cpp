#include "text/text_reader.hpp"

#include <optional>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "base/input.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/formats.hpp"
#include "text/detail/gzip.hpp"
#include "text/lines.hpp"

namespace heed::text {

/// gzip → UTF-8, a line at a time, since a legacy encoding is checked line by line.
class TextReader::Input {
 public:
  Input(int descriptor, std::string name, const std::string& encoding)
      : descriptor_(descriptor),
        name_(std::move(name)),
        has_named_encoding_(!encoding.empty()),
        decoder_(encoding, /*detect=*/true) {}

  void open(const std::filesystem::path& file) { descriptor_ = file_.emplace(file).descriptor(); }

  std::string next() {
    std::string piece;
    while (piece.empty() && !ended_) {
      const std::string bytes = started_ ? read_unpacked() : start();
      ended_ = bytes.empty();
      undecoded_ += bytes;
      waiting_ += decoder_.take(undecoded_);
      if (ended_ && !undecoded_.empty()) waiting_ += '\xFF';  // UTF-16 that stops in a character
      piece = take_lines(ended_ ? waiting_.size() : whole_lines());
    }
    return piece;
  }

 private:
  static constexpr std::size_t piece_bytes = 1 << 16;
  static constexpr std::size_t telling_bytes = 512;  // enough to tell a file's kind and encoding

  std::string read_unpacked() {
    while (true) {
      if (std::string bytes = gzip_ ? gzip_->take(piece_bytes) : ""; !bytes.empty()) return bytes;
      std::string bytes = is_drained_ ? "" : base::read_some(descriptor_, piece_bytes, name_);
      is_drained_ = bytes.empty();  // a terminal would wait for a second Ctrl-D
      if (gzip_ && bytes.empty()) gzip_->finish();
      if (!gzip_ || bytes.empty()) return bytes;
      gzip_->feed(bytes);
    }
  }

  std::string read_opening() {
    std::string bytes;
    while (bytes.size() < telling_bytes) {
      const std::string more = read_unpacked();
      if (more.empty()) break;
      bytes += more;
    }
    return bytes;
  }

  std::string start() {
    std::string bytes = read_opening();
    if (bytes.starts_with(detail::gzip_signature)) {
      gzip_.emplace(name_).feed(bytes);
      bytes = read_opening();
    }
    detail::refuse_binary_formats(bytes, gzip_ ? "what " + name_ + " unpacks to" : name_);
    decoder_.start(bytes, name_);
    started_ = true;
    return bytes;
  }

  /// How much of what waits can be decoded now. A very long line is taken in parts.
  std::size_t whole_lines() const {
    std::size_t size = waiting_.rfind('\n') + 1;  // 0 if there is none
    if (size > 0 || waiting_.size() <= max_line_bytes) return size;
    size = waiting_.find_last_of(std::string_view(" \t\r\0", 4)) + 1;
    if (size > 0 || has_named_encoding_) return size;
    size = waiting_.size() - 1;
    for (int back = 0; back < 3 && (waiting_[size] & 0xC0) == 0x80; ++back) --size;
    return size;  // 10xxxxxx continues a character
  }

  std::string take_lines(std::size_t size) {
    std::string text;
    for (std::string_view lines(waiting_.data(), size); !lines.empty();) {
      std::string line(lines.substr(0, lines.find('\n')));
      const bool is_whole = line.size() < lines.size();
      lines.remove_prefix(line.size() + (is_whole ? 1 : 0));
      const std::string problem = line.find('\0') != std::string::npos
                                      ? detail::content_problem(line)
                                      : decoder_.decode_line(line, lines);
      if (!problem.empty()) throw Error("{}, line {}: {}", name_, line_number_, problem);
      if (std::exchange(is_first_, false) && line.starts_with(detail::byte_order_mark)) {
        line.erase(0, detail::byte_order_mark.size());
      }
      text += line;
      if (!is_whole) continue;
      text += '\n';
      ++line_number_;
    }
    waiting_.erase(0, size);
    return text;
  }

  std::optional<base::InputFile> file_;
  int descriptor_;
  std::string name_;
  bool has_named_encoding_;
  std::optional<detail::GzipReader> gzip_;
  detail::Decoder decoder_;
  std::string undecoded_;  // the start of a character of UTF-16
  std::string waiting_;    // for the end of its line
  Index line_number_ = 1;
  bool started_ = false;
  bool is_first_ = true;
  bool ended_ = false;
  bool is_drained_ = false;
};

TextReader::TextReader(const std::filesystem::path& file, const std::string& encoding)
    : TextReader(-1, file.string(), encoding) {
  input_->open(file);
}

TextReader::TextReader(int descriptor, std::string name, const std::string& encoding)
    : input_(std::make_unique<Input>(descriptor, std::move(name), encoding)) {}

TextReader::~TextReader() = default;

std::string TextReader::next() { return input_->next(); }

std::string TextReader::rest() {
  std::string text;
  for (std::string piece = next(); !piece.empty(); piece = next()) text += piece;
  return text;
}

}  // namespace heed::text
