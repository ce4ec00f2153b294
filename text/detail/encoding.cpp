#include "text/detail/encoding.hpp"

#include <algorithm>
#include <array>

#include "tensor/error.hpp"
#include "text/detail/unicode.hpp"

namespace heed::text::detail {
namespace {

using namespace std::string_view_literals;

/// Sorting a letter's accents takes time quadratic in their number. No script needs more than 30.
constexpr int max_accents = 255;

struct Signature {
  std::string_view start;
  std::string_view what;
  std::string_view remedy;
  std::size_t offset = 0;
};

constexpr std::string_view as_text = "save it as UTF-8 text or CSV";
constexpr std::array signatures = {
    Signature{"\x1F\x8B", "compressed with gzip", "unpack it with gunzip"},
    Signature{"1AY&SY", "compressed with bzip2", "unpack it with bunzip2", 4},
    Signature{"\xFD\x37zXZ", "compressed with xz", "unpack it with unxz"},
    Signature{"\x28\xB5\x2F\xFD", "compressed with zstd", "unpack it with unzstd"},
    Signature{"7z\xBC\xAF", "compressed with 7-Zip", "unpack it first"},
    Signature{"PK\x03\x04", "a compressed zip archive, or a spreadsheet such as .xlsx",
              "unzip it, or save the sheet as CSV in UTF-8"},
    Signature{"\0ustar"sv, "a tar archive", "unpack it with tar -xf", 256},
    Signature{"\xD0\xCF\x11\xE0", "a binary Excel or Word file", as_text},
    Signature{"%PDF-1.", "a PDF document", as_text},
    Signature{"{\\rtf1", "a rich-text (RTF) document", as_text},
    Signature{"PAR1\x15", "a binary Parquet table", as_text},
    Signature{"\x89PNG", "a binary PNG picture", "give a text file"},
    Signature{"\xFF\xD8\xFF", "a binary JPEG picture", "give a text file"},
    Signature{"\x7F\x45LF", "a binary program", "give a text file"},
    Signature{"\xFF\xFE\0\0"sv, "in UTF-32", as_text},
    Signature{"\0\0\xFE\xFF"sv, "in UTF-32", as_text},
};

char32_t unit_at(std::string_view bytes, std::size_t offset, Encoding encoding) {
  const char32_t first = static_cast<unsigned char>(bytes[offset]);
  const char32_t second = static_cast<unsigned char>(bytes[offset + 1]);
  return encoding == Encoding::utf16_big ? (first << 8) | second : (second << 8) | first;
}

/// Without a byte order mark, UTF-16 shows in the zero byte of each ASCII character.
bool looks_like(Encoding encoding, std::string_view start) {
  const std::size_t units = start.size() / 2;
  std::size_t ascii = 0;
  bool has_line_end = encoding == Encoding::utf16_little && start.size() % 2 == 1 &&
                      (start.ends_with('\n') || start.ends_with('\r'));  // its zero is yet to come
  for (std::size_t i = 0; i < units; ++i) {
    const char32_t unit = unit_at(start, 2 * i, encoding);
    if (unit < '\t') return false;
    if (unit < 0x80) ++ascii;
    if (unit == '\n' || unit == '\r') has_line_end = true;
  }
  return ascii >= 2 && (ascii == units || (has_line_end && 4 * ascii >= units));
}

}  // namespace

Encoding detect_encoding(std::string_view start, std::string_view origin) {
  for (const Signature& signature : signatures) {
    if (start.substr(std::min(signature.offset, start.size())).starts_with(signature.start)) {
      throw Error("{} is {}; {}", origin, signature.what, signature.remedy);
    }
  }
  if (start.starts_with("\xFF\xFE")) return Encoding::utf16_little;
  if (start.starts_with("\xFE\xFF")) return Encoding::utf16_big;
  for (const Encoding encoding : {Encoding::utf16_little, Encoding::utf16_big}) {
    if (looks_like(encoding, start)) return encoding;
  }
  return Encoding::utf8;
}

std::string take_utf16(std::string& bytes, Encoding encoding) {
  const auto is_high = [](char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; };
  const auto is_low = [](char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; };
  std::string text;
  std::size_t offset = 0;
  for (; offset + 2 <= bytes.size(); offset += 2) {
    char32_t code = unit_at(bytes, offset, encoding);
    if (is_high(code)) {
      if (offset + 4 > bytes.size()) break;
      if (const char32_t next = unit_at(bytes, offset + 2, encoding); is_low(next)) {
        code = 0x10000 + ((code - 0xD800) << 10) + (next - 0xDC00);
        offset += 2;
      }
    }
    text += is_high(code) || is_low(code) ? "\xFF" : to_utf8(code);
  }
  bytes.erase(0, offset);
  return text;
}

std::string encoding_problem(std::string_view line, Encoding original) {
  const std::size_t offset = find_invalid_utf8(line);
  if (offset == std::string_view::npos) return "";
  if (original != Encoding::utf8) {
    return "this is not valid UTF-16, as half a character is missing; save the file again as UTF-8";
  }
  return fmt::format(
      "byte {} (0x{:02X}) is not valid UTF-8; save the file as UTF-8, or convert it from its "
      "encoding, as in `iconv -f WINDOWS-1252 -t UTF-8`",
      offset + 1, static_cast<unsigned char>(line[offset]));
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
  std::size_t begin = text.size();
  std::size_t end = text.size();
  for (std::string_view rest = text; !rest.empty();) {
    const auto [code, bytes] = take_character(rest);
    if (code == 0xFEFF || kind_of(code) == Kind::space) continue;
    end = text.size() - rest.size();
    begin = std::min(begin, end - bytes.size());
  }
  return text.substr(begin, end - begin);
}

}  // namespace heed::text::detail
