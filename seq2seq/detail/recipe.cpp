#include "seq2seq/detail/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/files.hpp"
#include "base/json.hpp"

namespace heed::seq2seq::detail {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::size_t max_recipe_bytes = 1 << 20;

/// Reads one JSON value into a field of the right type, or refuses it.
struct ValueReader {
  const json& value;
  std::string label;

  void require(bool condition, std::string_view wanted) const {
    if (!condition) throw Error("{} must be {}, but is {:.100}", label, wanted, value.dump());
  }

  void read(bool& field) const {
    require(value.is_boolean(), "true or false");
    field = value.get<bool>();
  }
  void read(double& field) const {
    require(value.is_number(), "a number");
    field = value.get<double>();
  }
  void read(Index& field) const {  // 2048.0 and 1e4 are whole numbers too
    const double number = value.is_number() ? value.get<double>() : -1;
    require(number >= 0 && number == std::floor(number), "a whole number, 0 or more");
    require(number <= 1e15, "far smaller");
    field = static_cast<Index>(number);
  }
  void read(std::uint64_t& field) const {
    Index small = 0;
    if (!value.is_number_unsigned()) read(small);
    field = value.get<std::uint64_t>();
  }
  void read(std::optional<Index>& field) const { read(field.emplace()); }
  void read(std::string& field) const {
    require(value.is_string(), "text in quotes");
    field = value.get<std::string>();
    require(!field.empty() && field.find('\0') == std::string::npos, "a word or a path");
  }
  void read(fs::path& field) const {
    std::string text;
    read(text);
    field = text;
  }
};

template <class Value>
json as_json(const Value& value) {
  return value;
}
json as_json(const fs::path& value) { return fs::absolute(value).string(); }
json as_json(const std::optional<Index>& value) { return *value; }

const Setting& find_setting(const std::string& name, const std::string& label) {
  const auto found = std::ranges::find(setting_table(), name, &Setting::name);
  if (found != setting_table().end()) return *found;
  if (name == "resume" || name == "threads" || name == "config") {
    throw Error("{} is no part of a recipe; give --{} on the command line", label, name);
  }
  throw Error("{} is not a setting; the keys are the flags of `heed train --help`, without --",
              label);
}

bool are_rivals(const Setting& a, const Setting& b) {
  return a.question != Question::none && a.question == b.question && a.answer != b.answer;
}

void copy_value(const Setting& setting, const TrainSettings& from, TrainSettings& to) {
  std::visit([&](auto field) { to.*field = from.*field; }, setting.member);
}

void lay_over(const Choices& layer, TrainSettings& settings) {
  static const TrainSettings unanswered{.epochs = 0};
  for (const Setting& setting : setting_table()) {
    if (!layer.given.contains(setting.name)) continue;
    copy_value(setting, layer.values, settings);
    for (const Setting& other : setting_table()) {
      if (!are_rivals(setting, other)) continue;
      if (!layer.given.contains(other.name)) {
        if (other.name != "vocab-size") copy_value(other, unanswered, settings);
      } else if (setting.question != Question::length) {  // of several limits, the first one met
        throw Error("--{} and --{} cannot be given together", setting.name, other.name);
      }
    }
  }
}

}  // namespace

Choices from_recipe(const json& recipe, const std::string& origin) {
  Choices choices;
  for (const auto& [key, value] : recipe.items()) {
    const ValueReader reader{value, fmt::format("{}: {:.100}", origin, json(key).dump())};
    if (key == "description") continue;  // JSON has no comments
    if (key == "preset") {
      reader.read(choices.preset);
      reader.require(std::ranges::count(preset_names(), choices.preset) > 0,
                     fmt::format("one of {}", fmt::join(preset_names(), ", ")));
      continue;
    }
    std::string name = key;
    std::ranges::replace(name, '_', '-');  // config.json spells d_model so
    const Setting& setting = find_setting(name, reader.label);
    if (!choices.given.insert(name).second) {
      throw Error("{} is given twice, in two spellings; keep one", reader.label);
    }
    std::visit([&](auto field) { reader.read(choices.values.*field); }, setting.member);
    check_value(setting, choices.values, reader.label);
  }
  return choices;
}

json to_recipe(const TrainSettings& settings) {
  json recipe = json::object();
  for (const Setting& setting : setting_table()) {
    if (setting.name == "out" || setting.show(settings).empty()) continue;
    std::visit([&](auto field) { recipe[setting.name] = as_json(settings.*field); },
               setting.member);
  }
  if (!settings.tokenizer.empty()) recipe.erase("vocab-size");
  return recipe;
}

Choices read_choices(const fs::path& recipe) {
  const std::string text = base::read_file(recipe, max_recipe_bytes);
  Choices choices = from_recipe(base::parse_json_object(text, recipe.string()), recipe.string());
  try {
    resolve({choices});
  } catch (const Error& conflict) {
    throw Error("{}: {}", recipe.string(), conflict.what());
  }
  return choices;
}

TrainSettings resolve(const std::vector<Choices>& layers,
                      const std::optional<TrainSettings>& recorded) {
  const auto laid_over = [&](TrainSettings settings) {
    for (const Choices& layer : layers) lay_over(layer, settings);
    return settings;
  };
  std::string preset;
  for (const Choices& layer : layers) {
    if (!layer.preset.empty()) preset = layer.preset;
  }
  if (!preset.empty()) return laid_over(preset_settings(preset));

  const TrainSettings said = laid_over({});
  if (recorded && said.task.empty() && said.source.empty() && said.pairs.empty()) {
    return laid_over(*recorded);
  }
  return laid_over(preset_settings(said.task.empty() ? "tiny" : "toy"));
}

}  // namespace heed::seq2seq::detail
