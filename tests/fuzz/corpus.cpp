#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <zlib.h>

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

/// A mutation of packed bytes rarely gets past their checksum, so the input is also packed here.
std::string gzipped(std::string text) {
  z_stream stream = {};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 1, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  promise(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib packs the input");
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

std::optional<std::vector<SentencePair>> pairs_in(std::string_view bytes) {
  return unless_refused([&] { return detail::parse_pairs(bytes, "input").pairs; });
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

  // One encoding an input: of single bytes, of several, with shifts, and of wide units.
  const std::vector<std::string> encodings = {"WINDOWS-1252", "GB18030", "ISO-2022-JP", "UTF-32"};
  const CorpusOptions options = {.encoding = encodings[size % encodings.size()]};
  check_corpus(unless_refused([&] { return detail::parse_pairs(input, "input", options); }));
  check_corpus(
      unless_refused([&] { return detail::parse_aligned(input, "a", input, "b", options); }));

  if (!input.starts_with(detail::gzip_signature)) {
    const std::string packed = gzipped(std::string(input.substr(0, size / 2))) +
                               gzipped(std::string(input.substr(size / 2)));
    // A larger input is read in several pieces, and the first of them decides how.
    promise(size >= 1 << 15 || pairs_in(packed) == pairs_in(input), "gzip changes no pair");
    promise(!pairs_in(packed.substr(0, packed.size() - 1)), "truncated gzip is refused");
  }

  for (const std::string_view first :
       {"abcd\n"sv, "abcd\r"sv, "\xFF\xFEx\0\n\0"sv, "<srcset>\n"sv, "<doc docid=1>\n"sv}) {
    promise(stream(first, input, size + 1) == stream(first, input, 3),
            "lines do not depend on how the bytes arrive");
  }
  return 0;
}
