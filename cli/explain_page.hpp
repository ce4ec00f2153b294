// The page that `heed explain` and `heed demo` write.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "seq2seq/translator.hpp"

namespace heed::cli {

/// Writes the page for the model in `folder`. One that would be too large to use is refused.
void write_explain_page(const std::filesystem::path& folder,
                        const std::vector<std::string>& sentences, const std::filesystem::path& out,
                        const seq2seq::TranslateOptions& options = {});

}  // namespace heed::cli
