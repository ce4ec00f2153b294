#include "text/detail/converter.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include <iconv.h>

#include "base/error.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

/// Runs iconv until its input ends or it fails, and gives errno or 0. Without an input, iconv
/// writes the letter that it may have held back for an accent, and resets itself.
int run_iconv(void* handle, char** input, std::size_t* input_size, std::string& output) {
  while (true) {
    std::array<char, 4096> buffer;
    char* next = buffer.data();
    std::size_t room = buffer.size();
    const std::size_t result = iconv(static_cast<iconv_t>(handle), input, input_size, &next, &room);
    const int cause = result == static_cast<std::size_t>(-1) ? errno : 0;
    output.append(buffer.data(), next);
    if (cause != E2BIG) return cause;
  }
}

}  // namespace

Converter::Converter(const std::string& from, const std::string& to)
    : name_(from), handle_(nullptr, [](void* open) { iconv_close(static_cast<iconv_t>(open)); }) {
  auto* const opened = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) != -1) handle_.reset(opened);
}

std::optional<Converter> Converter::find(const std::string& name) {
  // To iconv, a name with //IGNORE drops bad bytes in silence, and a blank one is the locale's.
  const auto is_letter_or_digit = [](char c) {
    const Kind kind = kind_of(static_cast<unsigned char>(c));
    return c > ' ' && c <= 'z' && (kind == Kind::letter || kind == Kind::number);
  };
  if (name.find_first_of("/,") != std::string::npos ||
      std::ranges::none_of(name, is_letter_or_digit)) {
    return std::nullopt;
  }
  Converter converter(name, "UTF-8");
  if (!converter.handle_) return std::nullopt;
  if (Converter back("UTF-8", name); back.handle_) {
    // The second line end comes without whatever opens a file, such as a byte order mark.
    const std::size_t first = Converter("UTF-8", name).convert("\n").size();
    const std::string both = back.convert("\n\n");
    if (both.size() > first) converter.line_end_ = both.substr(first);
  }
  return converter;
}

Converter Converter::named(const std::string& name) {
  if (std::optional<Converter> converter = find(name)) return std::move(*converter);
  throw Error(
      "there is no encoding named {}; give --encoding a name that `iconv -l` lists, such as "
      "WINDOWS-1252 or GB18030",
      quote(name));
}

std::string Converter::take(std::string& bytes) {
  std::string text;
  char* next = bytes.data();
  std::size_t left = bytes.size();
  while (left > 0 && run_iconv(handle_.get(), &next, &left, text) == EILSEQ) {
    text += '\xFF';
    const std::size_t unit = std::min(line_end_.size(), left);
    next += unit;
    left -= unit;
  }
  bytes.erase(0, bytes.size() - left);
  return text;
}

std::string Converter::convert(std::string_view bytes) {
  std::string rest(bytes);
  std::string text = take(rest);
  run_iconv(handle_.get(), nullptr, nullptr, text);
  if (!rest.empty()) text += '\xFF';
  return text;
}

}  // namespace heed::text::detail
