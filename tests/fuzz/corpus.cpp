#include <vector>

#include "tests/fuzz/fuzz.hpp"
#include "text/detail/corpus_parser.hpp"
#include "text/detail/line_splitter.hpp"

using namespace heed::testing;
using namespace heed::text;
using namespace std::string_view_literals;

namespace {

void check_corpus(const std::optional<Corpus>& corpus) {
  if (!corpus) return;
  for (const SentencePair& pair : corpus->pairs) {
    for (const std::string& side : {pair.source, pair.target}) {
      promise(!side.empty() && side.find('\n') == std::string::npos, "a sentence is one line");
      promise(clean_line(side) == side, "a sentence is clean already");
    }
  }
}

/// The text of each line, when the bytes arrive `piece` at a time, as from a pipe. The encoding and
/// the line end are judged from what comes first, so a first line settles them.
auto stream(std::string_view first_line, std::string_view bytes, std::size_t piece) {
  return unless_refused([&] {
    detail::LineSplitter splitter("input", detail::Treatment::cleaned);
    splitter.feed(first_line);
    for (std::size_t at = 0; at < bytes.size(); at += piece) splitter.feed(bytes.substr(at, piece));
    splitter.finish();
    std::vector<std::string> lines;
    while (const std::optional<Line> line = splitter.take()) lines.push_back(line->text);
    return lines;
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view input = as_text(bytes, size);
  for (const char* columns : {"", "3,1", "en,de"}) {
    check_corpus(
        unless_refused([&] { return detail::parse_pairs(input, "input", {.columns = columns}); }));
  }
  check_corpus(unless_refused([&] {
    return detail::parse_aligned(input.substr(0, size / 2), "a", input.substr(size / 2), "b", {});
  }));

  for (const std::string_view first : {"abcd\n"sv, "abcd\r"sv, "\xFF\xFEx\0\n\0"sv}) {
    promise(stream(first, input, size + 1) == stream(first, input, 3),
            "lines do not depend on how the bytes arrive");
  }
  return 0;
}
