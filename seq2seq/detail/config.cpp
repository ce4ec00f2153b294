#include "seq2seq/detail/config.hpp"

#include <algorithm>
#include <array>
#include <variant>
#include <vector>

#include "base/json.hpp"
#include "base/json_fields.hpp"

namespace heed::seq2seq::detail {
namespace {

using Config = nn::TransformerConfig;
using S = TrainSettings;
using nlohmann::json;

/// A model option. A new one needs a field in each of the two structs, and a row below.
struct Key {
  std::string_view name;
  std::variant<Index Config::*, double Config::*, bool Config::*, nn::Norm Config::*,
               nn::Positions Config::*>
      field;
  /// A bool here is a --no-… flag, so it has the opposite value.
  std::variant<Index S::*, double S::*, bool S::*, std::string S::*> setting;
  training::Setting flag = {};  ///< without a name if another row or table declares it
  bool experiment = false;      ///< left out of config.json where it has its default
};

// clang-format off
const std::vector<Key>& keys() {
  static const std::vector<Key> table = {
    {"vocab_size", &Config::vocab_size, &S::vocab_size},
    {"d_model", &Config::d_model, &S::d_model,
     {.name = "d-model", .help = "The width of each token's vector", .least = 1, .most = 1e6,
      .section = "Model"}},
    {"heads", &Config::heads, &S::heads,
     {.name = "heads", .help = "Attention heads; they must divide --d-model",
      .least = 1, .most = 1e6}},
    {"d_ff", &Config::d_ff, &S::d_ff,
     {.name = "d-ff", .help = "The inner width of the feed-forward layers",
      .least = 1, .most = 1e7}},
    {"encoder_layers", &Config::encoder_layers, &S::layers,
     {.name = "layers", .help = "Layers in the encoder, and in the decoder",
      .least = 1, .most = 1000}},
    {"decoder_layers", &Config::decoder_layers, &S::layers},
    {"norm", &Config::norm, &S::norm,
     {.name = "norm", .help = "Layer norm after each sublayer, or before it",
      .choices = {"post", "pre"}}},
    {"dropout", &Config::dropout, &S::dropout},
    {"scale_attention", &Config::scale_attention, &S::no_attention_scaling,
     {.name = "no-attention-scaling", .help = "Do not divide attention scores by the root of d_k",
      .section = "Experiments"}, true},
    {"residuals", &Config::residuals, &S::no_residuals,
     {.name = "no-residuals", .help = "Do not add each sublayer's input to its output"}, true},
    {"causal_mask", &Config::causal_mask, &S::no_causal_mask,
     {.name = "no-causal-mask", .help = "Let the decoder see the tokens that it is to predict"},
     true},
    {"positions", &Config::positions, &S::positions,
     {.name = "positions", .help = "How the model is told the order",
      .choices = {"sinusoidal", "learned", "none"}}, true},
    {"max_positions", &Config::max_positions, &S::max_positions,
     {.name = "max-positions", .help = "How many positions are learned (default: 512)",
      .least = 2, .most = 1e5}, true},
  };
  return table;
}
// clang-format on

// In the order of the enums.
using Names = std::array<std::string_view, 3>;
constexpr Names norm_names = {"post", "pre", "none"};
constexpr Names position_names = {"sinusoidal", "learned", "none"};

json spell(nn::Norm norm) { return norm_names.at(static_cast<int>(norm)); }
json spell(nn::Positions positions) { return position_names.at(static_cast<int>(positions)); }
json spell(auto value) { return value; }

std::string value_of(const Key& key, const Config& config) {
  return std::visit([&](auto field) { return spell(config.*field).dump(); }, key.field);
}

Index place_in(const Names& names, const base::JsonFields& file, std::string_view key) {
  const auto found =
      std::ranges::find(names, file[key].is_string() ? file[key].get<std::string>() : "");
  if (found == names.end())
    file.refuse(key, fmt::format("one of \"{}\"", fmt::join(names, "\", \"")));
  return found - names.begin();
}

void read_key(const base::JsonFields& file, std::string_view key, nn::Norm& norm) {
  norm = static_cast<nn::Norm>(place_in(norm_names, file, key));
}
void read_key(const base::JsonFields& file, std::string_view key, nn::Positions& kind) {
  kind = static_cast<nn::Positions>(place_in(position_names, file, key));
}
void read_key(const base::JsonFields& file, std::string_view key, auto& value) {
  file.read(key, value);
}

/// This comes before any other check, since a newer format may have keys that are unknown here.
void check_format(const json& file, std::string_view origin) {
  for (const char* name : {"format_version", "architecture"}) {
    if (file.contains(name)) continue;
    throw Error("{} has no \"{}\", so it is not the config of a heed model", origin, name);
  }
  const base::JsonFields fields(file, origin);
  Index version = 0;
  fields.read("format_version", version);
  if (version > format_version) {
    throw Error(
        "{} has format_version {}, but this heed reads only up to {}; install a newer heed to use "
        "this model",
        origin, version, format_version);
  }
  if (version < 1) fields.refuse("format_version", "at least 1");
  if (file["architecture"] != "transformer") fields.refuse("architecture", "\"transformer\"");
}

}  // namespace

std::string config_to_json(const Config& config) {
  std::string text = fmt::format(
      "{{\n  \"format_version\": {},\n  \"architecture\": \"transformer\"", format_version);
  for (const Key& key : keys()) {
    const std::string value = value_of(key, config);
    if (key.experiment && value == value_of(key, {})) continue;
    text += fmt::format(",\n  \"{}\": {}", key.name, value);
  }
  return text + "\n}\n";
}

Config config_from_json(std::string_view text, std::string_view origin) {
  json file = base::parse_json_object(text, origin);
  check_format(file, origin);
  file.erase("format_version");
  file.erase("architecture");
  for (const auto& item : file.items()) {
    if (std::ranges::find(keys(), item.key(), &Key::name) != keys().end()) continue;
    throw Error(
        "{} has the unknown key {}, and ignoring it could run a different model; correct it, or "
        "install a newer heed",
        origin, base::show_json(item.key()));
  }
  const base::JsonFields fields(file, origin);
  Config config;
  for (const Key& key : keys()) {
    if (file.contains(std::string(key.name))) {
      std::visit([&](auto field) { read_key(fields, key.name, config.*field); }, key.field);
    } else if (!key.experiment) {
      throw Error("{} lacks the key \"{}\"", origin, key.name);
    }
  }
  try {
    nn::parameter_count(config);  // refuses sizes that make no model
  } catch (const Error& error) {
    throw Error("{}: {}", origin, error.what());
  }
  return config;
}

std::string config_difference(const Config& a, const Config& b) {
  for (const Key& key : keys()) {
    if (value_of(key, a) == value_of(key, b)) continue;
    return fmt::format("{} is {} against {}", key.name, value_of(key, a), value_of(key, b));
  }
  return "";
}

training::SettingTable model_setting_table(TrainSettings& settings) {
  training::SettingTable table;
  for (const Key& key : keys()) {
    if (key.flag.name.empty()) continue;
    training::Setting& row = table.emplace_back(key.flag);
    std::visit([&](auto member) { row.field = &(settings.*member); }, key.setting);
  }
  return table;
}

Config model_config(const TrainSettings& settings, Index vocab_size) {
  Config config;
  for (const Key& key : keys()) {
    json value = std::visit([&](auto member) { return json(settings.*member); }, key.setting);
    if (value.is_boolean()) value = !value.get<bool>();
    const base::JsonFields fields(json::object({{key.name, value}}), "the settings");
    std::visit([&](auto field) { read_key(fields, key.name, config.*field); }, key.field);
  }
  config.vocab_size = vocab_size;
  if (config.positions != nn::Positions::learned) config.max_positions = Config().max_positions;
  return config;
}

void check_fits_model(const training::Recipe& recipe, const TrainSettings& settings,
                      const Config& model) {
  const Config asked = model_config(settings, settings.vocab_size);
  for (const Key& key : keys()) {
    const std::string flag = key.name == "vocab_size" ? "vocab-size" : key.flag.name;
    if (!recipe.values.contains(flag) || value_of(key, asked) == value_of(key, model)) continue;
    throw Error("--{} cannot change the model of --init, whose {} is {}; leave it out", flag,
                key.name, value_of(key, model));
  }
}

}  // namespace heed::seq2seq::detail
