// For the commands that take a model.
#pragma once

#include <filesystem>
#include <string_view>

#include "text/gpt_tokenizer.hpp"

namespace heed::cli {

inline constexpr const char* language_model_help =
    "A language model's folder, or a name that `./run model` has fetched";

/// The folder of a published model whose name is given. Any other path is returned as it is.
std::filesystem::path resolve_model(const std::filesystem::path& name_or_folder);

/// Warns if the tokenizer cannot encode all of a text, which `place` names. True if it did.
bool warn_of_unknown_characters(const text::GptTokenizer& tokenizer, std::string_view text,
                                std::string_view place);

}  // namespace heed::cli
