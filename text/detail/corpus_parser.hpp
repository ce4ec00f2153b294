// The corpus readers, on bytes in memory. The names stand for the files in errors.
#pragma once

#include <string>
#include <string_view>

#include "text/corpus.hpp"

namespace heed::text::detail {

Corpus parse_pairs(std::string_view bytes, const std::string& name,
                   const CorpusOptions& options = {});

Corpus parse_aligned(std::string_view source, const std::string& source_name,
                     std::string_view target, const std::string& target_name,
                     const CorpusOptions& options = {});

}  // namespace heed::text::detail
