// Recipes as JSON, for recipe files and for run.json.
#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "training/setting_table.hpp"

namespace heed::training::detail {

nlohmann::json value_to_json(const Value& value);
Recipe recipe_from_json(const nlohmann::json& object, const std::string& origin);

}  // namespace heed::training::detail
