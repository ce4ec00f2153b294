// The cache of Hugging Face's client. For the name OWNER/MODEL, models--OWNER--MODEL/refs/main
// holds a revision, and snapshots/REVISION beside refs/ is the model's folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace heed::lm::detail {

/// Whether a text has the form of a published model's name: MODEL or OWNER/MODEL.
bool is_model_name(const std::string& text);

/// Where the cache is, by the client's own environment variables.
std::filesystem::path cache_folder();

/// The folder of the model of this name, if the cache has it.
std::optional<std::filesystem::path> cached_model(const std::string& name);

/// "get it with `…`", for the end of a message.
std::string how_to_download(const std::string& name);

}  // namespace heed::lm::detail
