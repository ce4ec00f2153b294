#include "text/detail/line_splitter.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/input.hpp"
#include "text/detail/formats.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

constexpr std::size_t piece_bytes = 1 << 16;
constexpr auto npos = std::string_view::npos;

/// Old Macs end lines with CR alone. In any other file a lone CR is a stray inside a sentence, and
/// cutting there would put every later line beside the wrong translation.
bool mostly_lone_cr(std::string_view text) {
  Index lead = 0;  // of lone CRs over LFs
  Index run = 0;
  for (const char byte : text) {
    if (byte == '\n') lead -= run + 1;
    if (byte == '\r') ++lead;
    run = byte == '\r' ? run + 1 : 0;
  }
  return lead > 0;
}

void collect(LineSplitter& splitter, Text& text) {
  while (std::optional<Line> line = splitter.take()) {
    if (!line->problem.empty()) throw Error(line->problem);
    if (!text.numbers.empty() || line->number != std::ssize(text.lines) + 1) {
      while (text.numbers.size() < text.lines.size()) {
        text.numbers.push_back(std::ssize(text.numbers) + 1);
      }
      text.numbers.push_back(line->number);
    }
    text.lines.push_back(std::move(line->text));
  }
  if (splitter.finished()) text.documents = splitter.documents();
}

}  // namespace

LineSplitter::LineSplitter(std::string name, Treatment treatment, const std::string& encoding)
    : name_(std::move(name)),
      treatment_(treatment),
      decoder_(encoding, treatment != Treatment::raw) {
  if (treatment == Treatment::raw) {
    cr_ends_lines_ = false;
    is_markup_ = false;
  }
}

void LineSplitter::feed(std::string_view bytes) {
  if (gzip_) return gzip_->feed(bytes);
  if (!decoding_ && (undecoded_ + std::string(bytes.substr(0, 2))).starts_with(gzip_signature)) {
    gzip_.emplace(name_);
    gzip_->feed(std::exchange(undecoded_, {}));
    return gzip_->feed(bytes);
  }
  accept(bytes);
}

void LineSplitter::finish() {
  while (unpack_piece()) {
  }
  if (gzip_) gzip_->finish();
  decode();
  if (!undecoded_.empty()) split("\xFF");  // UTF-16 that stops inside a character
  // Neither the mark that opens an empty file nor the Ctrl-Z that closes a DOS file is a line.
  const bool only_a_mark = line_ == byte_order_mark || line_ == "\x1A";
  if (!line_.empty() && (treatment_ == Treatment::raw || !only_a_mark)) end_line("");
  if (segments_) segments_->finish();
  finished_ = true;
}

void LineSplitter::read_from(int descriptor) {
  const std::string bytes = base::read_some(descriptor, piece_bytes, name_);
  if (bytes.empty()) return finish();
  feed(bytes);
}

/// A piece of gzip can hold a great many lines, so it is unpacked only as they are asked for.
bool LineSplitter::ready() {
  while (lines_.empty() && unpack_piece()) {
  }
  return !lines_.empty() || finished_;
}

std::optional<Line> LineSplitter::take() {
  if (!ready() || lines_.empty()) return std::nullopt;
  Line line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

std::vector<std::string> LineSplitter::documents() const {
  return segments_ ? segments_->documents() : std::vector<std::string>();
}

bool LineSplitter::unpack_piece() {
  if (!gzip_) return false;
  const std::string bytes = gzip_->take(piece_bytes);
  accept(bytes);
  return !bytes.empty();
}

void LineSplitter::accept(std::string_view bytes) {
  undecoded_ += bytes;
  // Someone typing a line must not have to type more before it is answered.
  if (decoding_ || undecoded_.size() >= 512 || bytes.find_first_of("\r\n") != npos) decode();
}

void LineSplitter::decode() {
  if (!decoding_) {
    refuse_binary_formats(undecoded_, gzip_ ? "what " + name_ + " unpacks to" : name_);
    decoder_.start(undecoded_, name_);
    decoding_ = true;
  }
  split(decoder_.take(undecoded_));
}

void LineSplitter::split(std::string_view text) {
  if (!cr_ends_lines_ && text.find_first_of("\r\n") != npos) cr_ends_lines_ = mostly_lone_cr(text);
  while (!text.empty()) {
    if (std::exchange(after_cr_, false) && text.front() == '\n') text.remove_prefix(1);
    const std::size_t end = cr_ends_lines_ == true ? text.find_first_of("\r\n") : text.find('\n');
    extend_line(text.substr(0, end));
    if (end == npos) return;
    after_cr_ = text[end] == '\r';
    text.remove_prefix(end + 1);
    end_line(text);
  }
}

/// A line is refused as soon as it is too long, not at its end, which may never come.
void LineSplitter::extend_line(std::string_view piece) {
  if (discarding_) return;
  line_ += piece;
  if (line_.size() <= max_line_bytes) return;
  if (!is_markup_) {  // programs write whole JSON and XML files on one line
    refuse_text_formats({&line_, 1}, name_);
    recognise(line_);
  }
  if (is_markup_ == true && treatment_ == Treatment::decoded) return;
  if (segments_ && count_ == 0) segments_->scan(line_.substr(0, piece_bytes), 1);  // to name HTML
  refuse_line(++count_,
              line_.find('\0') != npos
                  ? content_problem(line_)
                  : fmt::format("it is longer than the limit of {} bytes; put each sentence on a "
                                "line of its own",
                                max_line_bytes));
  line_.clear();
  discarding_ = true;
}

void LineSplitter::end_line(std::string_view following) {
  if (std::exchange(discarding_, false)) return;
  std::string text = std::exchange(line_, {});
  ++count_;
  const bool is_binary = treatment_ != Treatment::raw && text.find('\0') != npos;
  const std::string problem =
      is_binary ? content_problem(text) : decoder_.decode_line(text, following);
  if (!problem.empty()) return refuse_line(count_, problem);

  if (treatment_ != Treatment::raw) {
    while (text.ends_with('\r')) text.pop_back();
    std::replace(text.begin(), text.end(), '\r', ' ');
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  }
  if (!is_markup_ && !trim(text).empty()) recognise(text);
  if (!segments_) return add_line({.number = count_, .text = std::move(text)});
  for (Line& sentence : segments_->scan(text, count_)) add_line(std::move(sentence));
}

void LineSplitter::recognise(std::string_view first_line) {
  is_markup_ = starts_markup(first_line);
  if (!*is_markup_ || treatment_ != Treatment::cleaned) return;
  segments_.emplace(name_);
  std::erase_if(lines_, [](const Line& blank) { return blank.problem.empty(); });
}

void LineSplitter::add_line(Line line) {
  if (treatment_ != Treatment::raw) {
    const std::string problem = content_problem(line.text);
    if (!problem.empty()) return refuse_line(line.number, problem);
  }
  if (treatment_ == Treatment::cleaned) {
    std::string clean = compose(trim(line.text));
    line.composed = clean != trim(line.text);
    line.text = std::move(clean);
  }
  lines_.push_back(std::move(line));
}

void LineSplitter::refuse_line(Index number, std::string_view problem) {
  lines_.push_back(
      {.number = number, .problem = fmt::format("{}, line {}: {}", name_, number, problem)});
}

Text split_lines(std::string_view bytes, const std::string& name, Treatment treatment,
                 const std::string& encoding) {
  LineSplitter splitter(name, treatment, encoding);
  Text text = {.name = name};
  for (std::size_t start = 0; start < bytes.size(); start += piece_bytes) {
    splitter.feed(bytes.substr(start, piece_bytes));
    collect(splitter, text);
  }
  splitter.finish();
  collect(splitter, text);
  return text;
}

/// Reads piece by piece, so that a huge file of the wrong kind is refused at once.
Text split_file(const std::filesystem::path& file, Treatment treatment,
                const std::string& encoding) try {
  const base::InputFile input(file);
  LineSplitter splitter(file.string(), treatment, encoding);
  Text text = {.name = file.string()};
  while (!splitter.finished()) {
    splitter.read_from(input.descriptor());
    collect(splitter, text);
  }
  return text;
} catch (const std::bad_alloc&) {
  throw Error("{} does not fit in memory; use a part of it", file.string());
}

}  // namespace heed::text::detail
