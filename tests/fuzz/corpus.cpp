#include <vector>

#include "tests/fuzz/fuzz.hpp"
#include "text/detail/corpus_parser.hpp"
#include "text/detail/line_splitter.hpp"

using namespace heed::testing;
using namespace heed::text;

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

/// The text of each line, when the bytes arrive `piece` at a time, as from a pipe.
auto stream(std::string_view bytes, std::size_t piece) {
  return unless_refused([&] {
    detail::LineSplitter splitter("input", detail::Treatment::cleaned);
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

  const auto whole = stream(input, size + 1);
  const auto in_pieces = stream(input, 3);
  if (whole && in_pieces) promise(*whole == *in_pieces, "lines do not depend on how bytes arrive");
  return 0;
}
