// What the tests of the corpus readers share.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support.hpp"
#include "text/detail/corpus_parser.hpp"

namespace heed::testing {

inline std::filesystem::path corpus_file(std::string_view name) {
  return std::filesystem::path(HEED_TEST_DATA) / "corpus" / name;
}

/// Each pair as "source|target", and then each skipped line as "line: reason".
inline std::vector<std::string> summary(const text::Corpus& corpus) {
  std::vector<std::string> all;
  all.reserve(corpus.pairs.size() + corpus.skipped.size());
  for (const text::SentencePair& pair : corpus.pairs)
    all.push_back(pair.source + "|" + pair.target);
  for (const auto& [line, reason] : corpus.skipped) {
    all.push_back(fmt::format("{}: {}", line, reason));
  }
  return all;
}

/// The summary of one file in one string, which a failed check can show.
inline std::string table(std::string_view bytes, const std::string& columns = "",
                         const std::string& encoding = "") {
  const text::CorpusOptions options = {.columns = columns, .encoding = encoding};
  return fmt::format("{}",
                     fmt::join(summary(text::detail::parse_pairs(bytes, "p.csv", options)), " / "));
}

inline std::vector<std::string> aligned(std::string_view source, std::string_view target,
                                        const text::CorpusOptions& options = {}) {
  return summary(text::detail::parse_aligned(source, "a.en", target, "a.de", options));
}

}  // namespace heed::testing
