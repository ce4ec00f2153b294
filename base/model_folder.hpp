// What the folders of translators and of language models have in common.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::base {

inline constexpr const char* config_name = "config.json";
inline constexpr const char* tokenizer_name = "tokenizer.json";
inline constexpr const char* weights_name = "model.safetensors";
inline constexpr std::size_t max_config_bytes = 1 << 20;

/// Whether there is anything of that name. A link that leads nowhere counts, and so does a path
/// that cannot be looked at: reading it will say what is wrong.
bool is_present(const std::filesystem::path& file);

/// Throws unless the folder has these files. `remedy` ends the message.
void check_model_folder(const std::filesystem::path& folder, const std::vector<std::string>& names,
                        std::string_view remedy);

/// The "model_type" in the folder's config.json, which a Hugging Face folder has and a translator
/// does not. Nothing if the file cannot be read.
std::optional<std::string> model_type(const std::filesystem::path& folder);

/// Writes `files`, by name, and the weights. It creates the folder if need be, and leaves other
/// files in it alone. If the save fails, a model that was there still loads.
void save_model_folder(const std::filesystem::path& folder,
                       const std::map<std::string, std::string>& files,
                       const std::function<void(const std::filesystem::path&)>& save_weights);

}  // namespace heed::base
