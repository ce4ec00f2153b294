#include "text/text_reader.hpp"

#include <algorithm>

#include "tests/support.hpp"
#include "text/lines.hpp"

using namespace heed;
using namespace std::string_literals;

namespace {

std::string running_text(const std::string& bytes, const std::string& encoding = "") {
  const testing::TempFolder folder;
  return text::TextReader(folder.write("a.txt", bytes), encoding).rest();
}

}  // namespace

TEST_CASE("a running text keeps its spaces, line ends and accents as they are") {
  for (const std::string text :
       {"", "a", "  a \t\r\n\n\rb  ", "e\u0301\n\uFEFF\n", "<seg>a</seg>\n", "{\"a\": 1}\n"}) {
    CHECK(running_text(text) == text);
    CHECK(running_text("\uFEFF" + text) == text);
  }
}

TEST_CASE("a running text may be in UTF-16, a named encoding or gzip") {
  CHECK(running_text("\xFF\xFE \0\x60\x4F\r\0\n\0"s) == " 你\r\n");
  CHECK(running_text(" \xC4\xE3\xBA\xC3\r\n\n", "GB18030") == " 你好\r\n\n");
  CHECK(text::TextReader(HEED_TEST_DATA "/corpus/mebibyte.gz").rest().size() == 1 << 20);
  const std::string packed = testing::bytes_of(HEED_TEST_DATA "/corpus/mebibyte.gz");
  CHECK_ERROR(running_text(packed.substr(0, packed.size() - 3)), "a.txt is a truncated gzip");
}

TEST_CASE("what is not text is refused with its line") {
  CHECK_ERROR(running_text("a\nb\n\xC4\xE3\xBA\xC3\n"), "a.txt, line 3: byte 1 (0xC4)");
  CHECK_ERROR(running_text("a\nb\n\xC4\xE3\xBA\xC3\n"), "GB18030");
  CHECK_ERROR(running_text("some text\nand\0more"s), "line 2: it holds a NUL byte");
  CHECK_ERROR(running_text("\xFF\xFE\x61\0\x62"s), "half a character is missing");
  CHECK_ERROR(text::TextReader(HEED_TEST_DATA "/corpus/archive.tar.gz").rest(), "tar");
}

TEST_CASE("a line of any length comes in pieces that end between characters") {
  std::string line;
  while (line.size() < 2 * text::max_line_bytes) line += "你好";
  const testing::TempFolder folder;
  text::TextReader reader(folder.write("a.txt", line));
  const std::string first = reader.next();
  CHECK(first.size() < line.size());
  CHECK(first.size() % 3 == 0);
  CHECK((first + reader.rest() == line));
}
