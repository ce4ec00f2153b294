// A folder's weights: model.safetensors, or the shards that model.safetensors.index.json lists.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/json_fields.hpp"
#include "nn/language_model.hpp"

namespace heed::lm::detail {

/// The files that an index names. They must lie in its own folder.
std::set<std::string> shard_names(const base::JsonFields& index);

/// The names of the files that should hold a folder's weights.
std::vector<std::string> weight_files(const std::filesystem::path& folder);

/// Reads the matrices straight into their packed form. A tensor that is missing, misshapen or
/// not finite is an Error, and so is one that the network has no place for.
nn::LanguageModel load_network(const std::filesystem::path& folder,
                               const nn::LanguageModelConfig& config, WeightFormat format);

}  // namespace heed::lm::detail
