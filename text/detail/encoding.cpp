#include "text/detail/encoding.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "text/detail/formats.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

using namespace std::string_view_literals;

/// Sorting a letter's accents takes time quadratic in their number. No script needs more than 30.
constexpr int max_accents = 255;

bool is_ascii_byte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
bool is_utf8(std::string_view text) { return find_invalid_utf8(text) == std::string_view::npos; }

/// Without a byte order mark, UTF-16 shows in the zero byte of each ASCII character.
bool looks_like_utf16(std::string_view start, bool big_endian) {
  const std::size_t units = start.size() / 2;
  std::size_t ascii = 0;
  bool has_line_end = !big_endian && start.size() % 2 == 1 &&
                      (start.ends_with('\n') || start.ends_with('\r'));  // its zero is yet to come
  for (std::size_t i = 0; i < units; ++i) {
    const char32_t first = static_cast<unsigned char>(start[2 * i]);
    const char32_t second = static_cast<unsigned char>(start[2 * i + 1]);
    const char32_t unit = big_endian ? (first << 8) | second : (second << 8) | first;
    if (unit < '\t') return false;
    if (unit < 0x80) ++ascii;
    if (unit == '\n' || unit == '\r') has_line_end = true;
  }
  return ascii >= 2 && (ascii == units || (has_line_end && 4 * ascii >= units));
}

std::optional<Converter> detect_utf16(std::string_view start) {
  if (start.starts_with("\xFF\xFE")) return Converter::named("UTF-16LE");
  if (start.starts_with("\xFE\xFF")) return Converter::named("UTF-16BE");
  if (looks_like_utf16(start, false)) return Converter::named("UTF-16LE");
  if (looks_like_utf16(start, true)) return Converter::named("UTF-16BE");
  return std::nullopt;
}

bool names_utf8(std::string_view name) {
  const std::string lower = lower_ascii(name);
  return lower.empty() || lower == "utf-8" || lower == "utf8";
}

/// A few bytes of a legacy encoding can be valid UTF-8 by chance: 谢谢 in GB18030 is лл. These are
/// the signs that a text is UTF-8 on purpose. It has none of them unless it is valid.
struct Utf8Signs {
  std::size_t distinct = 0;  ///< characters beyond ASCII, counted up to 10
  bool three_bytes = false;  ///< one of them takes three bytes or more
  bool western = false;      ///< an accented letter in a word, or a curly quote or a dash

  bool likely() const { return distinct >= 3 || three_bytes || western; }
};

Utf8Signs utf8_signs(std::string_view text) {
  const auto is_lower_case = [](char32_t code) { return code >= 'a' && code <= 'z'; };
  const auto is_accented = [](char32_t code) { return code >= 0xC0 && code <= 0x17F; };
  Utf8Signs signs;
  std::set<char32_t> seen;
  for (char32_t previous = 0; !text.empty();) {
    const char32_t code = take_character(text).code;
    if (code == invalid_code) return {};
    if (code >= 0x80 && seen.size() < 10) seen.insert(code);
    if (code >= 0x800) signs.three_bytes = true;
    if ((is_lower_case(previous) && is_accented(code)) ||
        (is_accented(previous) && is_lower_case(code)) || (code >= 0x2010 && code <= 0x2026)) {
      signs.western = true;
    }
    previous = code;
  }
  signs.distinct = seen.size();
  return signs;
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

/// Whether a converted line is what no language writes. Chinese or Russian that is read as a Latin
/// encoding gives long runs of accented letters and signs, such as Ë®ºÜÈÈ¡£.
bool is_garbled(std::string_view text) {
  std::set<char32_t> run;
  while (!text.empty()) {
    const char32_t code = take_character(text).code;
    if (code >= 0x80 && code < 0xA0) return true;  // control characters
    if (code > 0xA0 && code < 0x300) {
      run.insert(code);
      if (run.size() >= 6) return true;
    } else {
      run.clear();
    }
  }
  return false;
}

/// A few characters of the text, from the word in which it first leaves ASCII.
std::string quote_sample(std::string_view text) {
  std::size_t start = std::ranges::find_if_not(text, is_ascii_byte) - text.begin();
  for (int back = 0; back < 6 && start > 0 && kind_of(text[start - 1]) == Kind::letter; ++back) {
    --start;
  }
  std::string_view rest = text.substr(start);
  for (int count = 0; count < 16 && !rest.empty() && rest.front() != '\t'; ++count) {
    take_character(rest);
  }
  return quote(text.substr(start, text.size() - rest.size() - start));
}

/// Bytes do not say which legacy encoding they are in, and most encodings accept most bytes. So
/// this guesses nothing: it shows how the line reads in each, for the user to choose.
std::string encoding_advice(std::string_view line) {
  constexpr std::array<std::array<const char*, 2>, 8> common = {{
      {"WINDOWS-1252", "Western Europe"},
      {"WINDOWS-1250", "Central Europe"},
      {"WINDOWS-1251", "Cyrillic"},
      {"GB18030", "Chinese"},
      {"BIG5", "Traditional Chinese"},
      {"CP932", "Japanese, Shift JIS"},
      {"EUC-JP", "Japanese"},
      {"CP949", "Korean"},
  }};
  std::vector<std::string> readings;
  for (const auto& [name, languages] : common) {
    std::optional<Converter> converter = Converter::find(name);
    if (!converter) continue;
    const std::string text = converter->convert(line);
    if (!is_utf8(text) || is_garbled(text)) continue;
    readings.push_back(fmt::format("{} in {} ({})", quote_sample(text), name, languages));
  }
  if (readings.empty()) return "name its encoding with --encoding (`iconv -l` lists the names)";
  return fmt::format(
      "give --encoding the name that fits its language and spells it rightly: it reads {}; "
      "`iconv -l` lists other names",
      fmt::join(readings, ", "));
}

}  // namespace

Decoder::Decoder(const std::string& encoding, bool detect) : detect_(detect) {
  if (names_utf8(encoding)) return;
  Converter converter = Converter::named(encoding);
  (converter.has_ascii_line_ends() ? legacy_ : wide_) = std::move(converter);
}

/// One name serves all the files of a command, so what a file says of itself comes first.
void Decoder::start(std::string_view bytes, std::string_view origin) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    if (!wide_) {
      throw Error("{} is in UTF-32; save it as UTF-8, or give --encoding UTF-32", origin);
    }
    wide_ = Converter::named(bytes.front() == '\0' ? "UTF-32BE" : "UTF-32LE");
  } else if (bytes.starts_with(byte_order_mark)) {
    wide_.reset();
    legacy_.reset();
  } else if (auto utf16 = detect_ || wide_ ? detect_utf16(bytes) : std::nullopt) {
    wide_ = std::move(utf16);
    legacy_.reset();
  } else if (wide_ && bytes.find('\0') == std::string_view::npos &&
             bytes.find('\n') != std::string_view::npos &&
             is_utf8(bytes.substr(0, bytes.rfind('\n')))) {
    wide_.reset();  // its line ends would hold zero bytes
  } else if (detect_ && !wide_ && !legacy_ && bytes.starts_with("<?xml")) {
    const std::string declared(attribute(bytes.substr(0, bytes.find('>')), "encoding"));
    if (!names_utf8(declared)) legacy_ = Converter::find(declared);
    if (legacy_ && !legacy_->has_ascii_line_ends()) legacy_.reset();
  }
}

std::string Decoder::take(std::string& bytes) {
  return wide_ ? wide_->take(bytes) : std::exchange(bytes, {});
}

std::string Decoder::decode_line(std::string& line, std::string_view following) {
  if (wide_) {
    if (is_utf8(line)) return "";
    return fmt::format(
        "this is not valid {:.6}, as half a character is missing; save the file again as UTF-8",
        wide_->name());
  }
  if (legacy_ && only_ascii_so_far_ && !std::ranges::all_of(line, is_ascii_byte)) {
    only_ascii_so_far_ = false;
    const std::string_view whole_lines = following.substr(0, following.find_last_of("\r\n") + 1);
    if (utf8_signs(line + '\n' + std::string(whole_lines)).likely()) legacy_.reset();
  }
  if (!legacy_) return check_utf8(line);

  std::string text = legacy_->convert(line);
  const Utf8Signs signs = utf8_signs(line);
  if (signs.distinct >= 10 || (signs.western && count_characters(text) == line.size())) {
    return fmt::format(
        "this line is in UTF-8, not in {}, though others are not; the file mixes encodings, so "
        "convert its parts to UTF-8 one by one",
        legacy_->name());
  }
  if (!is_utf8(text) || is_garbled(text)) {
    return fmt::format("this is not text in {}; {}", legacy_->name(),
                       std::exchange(has_advised_, true) ? "name its encoding with --encoding"
                                                         : encoding_advice(line));
  }
  line = std::move(text);
  return "";
}

std::string Decoder::check_utf8(std::string_view line) {
  const std::string problem = encoding_problem(line);
  if (!has_shown_utf8_) {
    has_shown_utf8_ = utf8_signs(line.substr(0, find_invalid_utf8(line))).likely();
  }
  if (problem.empty()) {
    const bool shifts_to_kanji = detect_ && line.find("\x1B$B") != std::string_view::npos;
    return shifts_to_kanji ? "it is in ISO-2022-JP; give --encoding ISO-2022-JP" : "";
  }
  if (has_shown_utf8_) {
    return problem +
           "; the text before it is UTF-8, so the file is damaged or mixes encodings; repair or "
           "remove this line";
  }
  return fmt::format("{}; save the file as UTF-8, or {}", problem,
                     std::exchange(has_advised_, true) ? "name its encoding with --encoding"
                                                       : encoding_advice(line));
}

std::string encoding_problem(std::string_view line) {
  const std::size_t offset = find_invalid_utf8(line);
  if (offset == std::string_view::npos) return "";
  return fmt::format("byte {} (0x{:02X}) is not valid UTF-8", offset + 1,
                     static_cast<unsigned char>(line[offset]));
}

std::string content_problem(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) {
    return "it holds a NUL byte, as binary files do and text does not; save it as UTF-8 text";
  }
  for (int accents = 0; !line.empty();) {
    const char32_t code = take_character(line).code;
    accents = code >= 0x300 && kind_of(code) == Kind::mark ? accents + 1 : 0;
    if (accents > max_accents) {
      return fmt::format("a letter has more than the limit of {} accents; remove it", max_accents);
    }
  }
  return "";
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char32_t code) {
    return code == 0xFEFF || kind_of(code) == Kind::space;
  };
  while (!text.empty() && is_space(first_character(text).code)) take_character(text);
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;  // 10xxxxxx continues a character
    const auto [code, bytes] = first_character(text.substr(last));
    if (!is_space(code) || last + bytes.size() != text.size()) break;
    text.remove_suffix(bytes.size());
  }
  return text;
}

std::string unwrap(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (trim(line).empty()) continue;
    if (!joined.empty()) joined += ' ';
    joined += trim(line);
  }
  return joined;
}

}  // namespace heed::text::detail
