#include "text/lines.hpp"

#include <utility>

#include "base/input.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/line_splitter.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text {
namespace {

detail::Treatment treatment_for(const LineOptions& options) {
  return options.raw ? detail::Treatment::raw : detail::Treatment::cleaned;
}

}  // namespace

std::string clean_line(std::string_view text) {
  std::string problem = detail::encoding_problem(text);
  if (problem.empty()) problem = detail::content_problem(text);
  if (!problem.empty()) throw Error("cannot read {}: {}", detail::quote(text), problem);
  return detail::compose(detail::trim(text));
}

std::string one_line(std::string_view bytes) {
  std::string line;
  while (!bytes.empty()) {
    const detail::Character character = detail::take_character(bytes);
    line += detail::is_control(character.code) ? " " : character.bytes;
  }
  return detail::replace_invalid_utf8(line);
}

std::vector<std::string> read_lines(const std::filesystem::path& file, const LineOptions& options) {
  return detail::split_file(file, treatment_for(options), options.encoding).lines;
}

LineReader::LineReader(const LineOptions& options)
    : LineReader(base::standard_input, "standard input", options) {}

LineReader::LineReader(int descriptor, std::string name, const LineOptions& options)
    : descriptor_(descriptor),
      splitter_(std::make_unique<detail::LineSplitter>(std::move(name), treatment_for(options),
                                                       options.encoding)) {}

LineReader::LineReader(const std::filesystem::path& file, const LineOptions& options)
    : LineReader(-1, file.string(), options) {
  file_ = std::make_unique<base::InputFile>(file);
  descriptor_ = file_->descriptor();
}

LineReader::~LineReader() = default;

std::optional<Line> LineReader::next() {
  while (!splitter_->ready()) splitter_->read_from(descriptor_);
  return splitter_->take();
}

bool LineReader::ready() {
  while (!splitter_->ready() && base::can_read(descriptor_)) splitter_->read_from(descriptor_);
  return splitter_->ready();
}

}  // namespace heed::text
