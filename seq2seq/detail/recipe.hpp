// Settings in layers: flags over a recipe over a preset.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "seq2seq/detail/setting_table.hpp"

namespace heed::seq2seq::detail {

/// What one layer says.
struct Choices {
  std::string preset;
  TrainSettings values;
  std::set<std::string> given;  ///< the names of those values that count
};

Choices read_choices(const std::filesystem::path& recipe);

/// Lays each layer over those before it, and the first over a preset. A layer that answers a
/// question drops the earlier answers: --steps alone is not cut short by a preset's epochs.
/// Layers that name neither data nor a preset go over `recorded` instead, if there is one.
TrainSettings resolve(const std::vector<Choices>& layers,
                      const std::optional<TrainSettings>& recorded = {});

// The settings as a recipe, and back. `origin` names the recipe in errors.
nlohmann::json to_recipe(const TrainSettings& settings);
Choices from_recipe(const nlohmann::json& recipe, const std::string& origin);

}  // namespace heed::seq2seq::detail
