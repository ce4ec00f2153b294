#include "training/detail/recipe_json.hpp"

#include <algorithm>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace heed::training::detail {

using nlohmann::json;

json value_to_json(const Value& value) {
  const auto convert = []<class Kind>(const Kind& kind) {
    if constexpr (std::is_same_v<Kind, std::monostate>) {
      return json();
    } else {
      return json(kind);
    }
  };
  return std::visit(convert, value);
}

Recipe recipe_from_json(const json& object, const std::string& origin) {
  Recipe recipe{.origin = origin};
  for (const auto& [key, item] : object.items()) {
    if (key == "description") continue;  // JSON has no comments
    std::string name = key;
    std::ranges::replace(name, '_', '-');  // config.json spells d_model so
    if (recipe.values.contains(name)) {
      throw Error("{}: \"{:.100}\" is given twice, in two spellings; keep one", origin, key);
    }
    Value& value = recipe.values[name];
    if (item.is_boolean()) value = item.get<bool>();
    if (item.is_number()) value = item.get<double>();
    if (item.is_number_unsigned()) value = item.get<std::uint64_t>();
    if (item.is_string()) value = item.get<std::string>();
    if (item.is_array() &&
        std::all_of(item.begin(), item.end(), [](const json& word) { return word.is_string(); })) {
      value = item.get<std::vector<std::string>>();
    }
  }
  return recipe;
}

}  // namespace heed::training::detail
