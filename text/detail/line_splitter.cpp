#include "text/detail/line_splitter.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <system_error>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

constexpr std::size_t piece_bytes = 1 << 16;
constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail_to_read(std::string_view name) {
  const int cause = errno;
  const bool wrong_path = cause == ENOENT || cause == EISDIR || cause == ENOTDIR;
  throw Error("cannot read {}: {}{}", name, std::generic_category().message(cause),
              wrong_path ? "; give the path of a text file" : "");
}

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

void collect(LineSplitter& splitter, std::vector<std::string>& lines) {
  while (std::optional<Line> line = splitter.take()) {
    if (!line->problem.empty()) throw Error(line->problem);
    lines.push_back(std::move(line->text));
  }
}

}  // namespace

LineSplitter::LineSplitter(std::string name, Treatment treatment)
    : name_(std::move(name)), treatment_(treatment) {
  if (treatment == Treatment::raw) cr_ends_lines_ = false;
}

void LineSplitter::feed(std::string_view bytes) {
  undecoded_ += bytes;
  // Someone typing a line must not have to type more before it is answered.
  if (encoding_ || undecoded_.size() >= 512 || bytes.find_first_of("\r\n") != npos) decode();
}

void LineSplitter::finish() {
  decode();
  if (!undecoded_.empty()) split("\xFF");  // UTF-16 that stops inside a character
  // Neither the mark that opens an empty file nor the Ctrl-Z that closes a DOS file is a line.
  const bool only_a_mark = line_ == byte_order_mark || line_ == "\x1A";
  if (!line_.empty() && (treatment_ == Treatment::raw || !only_a_mark)) end_line();
  finished_ = true;
}

void LineSplitter::read_from(int descriptor) {
  std::array<char, piece_bytes> buffer;
  ssize_t count = 0;
  while ((count = read(descriptor, buffer.data(), buffer.size())) < 0) {
    if (errno == EAGAIN) {  // someone else made this input non-blocking
      pollfd input = {.fd = descriptor, .events = POLLIN, .revents = 0};
      poll(&input, 1, -1);
    } else if (errno != EINTR) {
      fail_to_read(name_);
    }
  }
  if (count == 0) return finish();
  feed({buffer.data(), static_cast<std::size_t>(count)});
}

std::optional<Line> LineSplitter::take() {
  if (lines_.empty()) return std::nullopt;
  Line line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

void LineSplitter::decode() {
  if (!encoding_) {
    const Encoding detected = detect_encoding(undecoded_, name_);
    encoding_ = treatment_ == Treatment::raw ? Encoding::utf8 : detected;
  }
  split(encoding_ == Encoding::utf8 ? std::exchange(undecoded_, {})
                                    : take_utf16(undecoded_, *encoding_));
}

void LineSplitter::split(std::string_view text) {
  if (!cr_ends_lines_ && text.find_first_of("\r\n") != npos) cr_ends_lines_ = mostly_lone_cr(text);
  while (!text.empty()) {
    if (std::exchange(after_cr_, false) && text.front() == '\n') text.remove_prefix(1);
    const std::size_t end = cr_ends_lines_ == true ? text.find_first_of("\r\n") : text.find('\n');
    extend_line(text.substr(0, end));
    if (end == npos) return;
    end_line();
    after_cr_ = text[end] == '\r';
    text.remove_prefix(end + 1);
  }
}

/// A line is refused as soon as it is too long, not at its end, which may never come.
void LineSplitter::extend_line(std::string_view piece) {
  if (discarding_) return;
  line_ += piece;
  if (line_.size() <= max_line_bytes) return;
  refuse_line(line_.find('\0') != npos
                  ? content_problem(line_)
                  : fmt::format("it is longer than the limit of {} bytes; put each sentence on a "
                                "line of its own",
                                max_line_bytes));
  line_.clear();
  discarding_ = true;
}

void LineSplitter::end_line() {
  if (std::exchange(discarding_, false)) return;
  std::string text = std::exchange(line_, {});
  std::string problem = treatment_ == Treatment::raw ? "" : content_problem(text);
  if (problem.empty()) problem = encoding_problem(text, *encoding_);
  if (!problem.empty()) return refuse_line(problem);

  if (treatment_ != Treatment::raw) {
    while (text.ends_with('\r')) text.pop_back();
    std::replace(text.begin(), text.end(), '\r', ' ');
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  }
  if (treatment_ == Treatment::cleaned) text = compose(trim(text));
  lines_.push_back({.number = ++count_, .text = std::move(text)});
}

void LineSplitter::refuse_line(std::string_view problem) {
  ++count_;
  lines_.push_back(
      {.number = count_, .problem = fmt::format("{}, line {}: {}", name_, count_, problem)});
}

std::vector<std::string> split_lines(std::string_view bytes, const std::string& name,
                                     Treatment treatment) {
  LineSplitter splitter(name, treatment);
  for (std::size_t start = 0; start < bytes.size(); start += piece_bytes) {
    splitter.feed(bytes.substr(start, piece_bytes));
  }
  splitter.finish();
  std::vector<std::string> lines;
  collect(splitter, lines);
  return lines;
}

/// Reads piece by piece, so that a huge file of the wrong kind is refused at once.
std::vector<std::string> split_file(const std::filesystem::path& file, Treatment treatment) try {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> input(std::fopen(file.c_str(), "rb"));
  if (!input) fail_to_read(file.string());
  LineSplitter splitter(file.string(), treatment);
  std::vector<std::string> lines;
  while (!splitter.finished()) {
    splitter.read_from(fileno(input.get()));
    collect(splitter, lines);
  }
  return lines;
} catch (const std::bad_alloc&) {
  throw Error("{} does not fit in memory; use a part of it", file.string());
}

}  // namespace heed::text::detail
