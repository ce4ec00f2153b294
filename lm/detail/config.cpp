#include "lm/detail/config.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "nn/language_model.hpp"

namespace heed::lm::detail {
namespace {

using base::JsonFields;
using nlohmann::json;
using nn::ConfigKey;
using nn::ConfigValue;
using nn::LanguageModelConfig;

template <class Kind>
constexpr bool is_none = std::is_same_v<std::decay_t<Kind>, std::monostate>;

json as_json(const ConfigValue& value) {
  const auto convert = [](const auto& kind) {
    if constexpr (is_none<decltype(kind)>) {
      return json();
    } else {
      return json(kind);
    }
  };
  return std::visit(convert, value);
}

std::vector<ConfigKey> all_keys(const std::string& architecture) {
  const nn::Architecture& found = nn::find_architecture(architecture);
  std::vector<ConfigKey> keys = found.size_keys;
  keys.insert(keys.end(), found.keys.begin(), found.keys.end());
  return keys;
}

/// The file with "a.b" for the key b in the object a. transformers 5 keeps in "rope_parameters"
/// what version 4 has in "rope_scaling" and beside it. The result has version 4's names.
JsonFields flattened(const JsonFields& file) {
  json flat = file.all();
  for (const auto& outer : file.all().items()) {
    const bool is_rope = outer.key() == "rope_parameters" || outer.key() == "rope_scaling";
    const JsonFields object(outer.value(), file.origin());
    if (is_rope && file.has(outer.key()) && !object.all().is_object()) {
      file.refuse(outer.key(), "an object, {…}");
    }
    if (!object.all().is_object()) continue;
    const bool scales =
        is_rope &&
        (object.get("rope_type", object.get<std::string>("type", "default")) != "default" ||
         object.get("factor", 1.0) != 1);
    for (const auto& inner : object.all().items()) {
      const std::string& name = inner.key();
      if (!is_rope) {
        flat[outer.key() + "." + name] = inner.value();
      } else if (name == "rope_theta" || name == "partial_rotary_factor") {
        flat[name] = inner.value();
      } else if (scales) {
        flat["rope_scaling." + (name == "type" ? "rope_type" : name)] = inner.value();
      }
    }
  }
  return {flat, file.origin()};
}

/// A value of the same kind as `value`, or else of the kind that the file has.
ConfigValue read_like(ConfigValue value, const JsonFields& file, const std::string& name) {
  if (value.index() == 0) {
    const json& given = file[name];
    value = given.is_boolean()                        ? ConfigValue(false)
            : given.is_number_integer() && given >= 0 ? ConfigValue(Index{0})
            : given.is_number()                       ? ConfigValue(0.0)
                                                      : ConfigValue("");
  }
  std::visit(
      [&](auto& kind) {
        if constexpr (!is_none<decltype(kind)>) file.read(name, kind);
      },
      value);
  return value;
}

void read_key(const JsonFields& file, const ConfigKey& key, LanguageModelConfig& config) {
  if (!key.only.empty()) {
    std::vector<json> values(key.only.size());
    std::ranges::transform(key.only, values.begin(), as_json);
    allow_only(file, key.name, values);
  }
  if (key.is_extra()) config.extra[key.name] = read_like(key.otherwise, file, key.name);
  std::visit(
      [&](auto field) {
        if constexpr (!is_none<decltype(field)>) file.read(key.name, config.*field);
      },
      key.field);
}

/// In heed's config, a size of 0 would stand for the usual value.
void read_given_key(const JsonFields& file, const ConfigKey& key, LanguageModelConfig& config) {
  if (std::holds_alternative<Index LanguageModelConfig::*>(key.field) && file[key.name] == 0) {
    file.refuse(key.name, "at least 1");
  }
  read_key(file, key, config);
}

/// Some keys would change the result of any architecture that does not read them.
void refuse_unread_keys(const JsonFields& file, const LanguageModelConfig& config) {
  json unread = file.all();
  for (const ConfigKey& key : all_keys(config.architecture)) unread.erase(key.name);
  const JsonFields rest(unread, file.origin());
  allow_only(rest, "quantization_config", {}, "; use a model that is not quantised");
  allow_only(rest, "auto_map", {}, "; it runs no code from a model's folder");
  allow_only(rest, "is_causal", {true});
  allow_only(rest, "rope_scaling.rope_type", {});
  for (const auto& item : unread.items()) {
    if (item.key().starts_with("rope_scaling.")) allow_only(rest, item.key(), {});
  }
  if (file.get("use_sliding_window", true) &&
      rest.get("sliding_window", config.max_positions) < config.max_positions) {
    allow_only(rest, "sliding_window", {});
  }
}

}  // namespace

void allow_only(const JsonFields& file, std::string_view key, const std::vector<json>& values,
                std::string_view remedy) {
  if (!file.has(key) || std::find(values.begin(), values.end(), file[key]) != values.end()) return;
  throw Error("{}: \"{:.100}\" is {}, which heed does not implement{}", file.origin(), key,
              base::show_json(file[key]), remedy);
}

LanguageModelConfig config_from_json(const JsonFields& nested) {
  if (!nested.has("model_type")) {
    throw Error("{} has no \"model_type\", so it is not the config of a language model",
                nested.origin());
  }
  const std::vector<std::string> names = nn::architecture_names();
  allow_only(nested, "model_type", std::vector<json>(names.begin(), names.end()),
             fmt::format("; this program runs {}", fmt::join(names, ", ")));
  const JsonFields file = flattened(nested);
  LanguageModelConfig config{.architecture = file["model_type"].get<std::string>()};
  for (const ConfigKey& key : all_keys(config.architecture)) {
    if (file.has(key.name)) {
      read_given_key(file, key, config);
    } else if (key.has_default()) {
      read_key({json::object({{key.name, as_json(key.otherwise)}}), "the defaults"}, key, config);
    }
  }
  refuse_unread_keys(file, config);
  try {
    return nn::LanguageModel::outline(config).config();
  } catch (const Error& error) {
    throw Error("{}: {}", file.origin(), error.what());
  }
}

void set_config_key(LanguageModelConfig& config, const std::string& assignment) {
  if (assignment.find('=') == std::string::npos) {
    throw Error("--set must be KEY=VALUE, but is '{:.100}'", assignment);
  }
  const std::string name = assignment.substr(0, assignment.find('='));
  const std::string text = assignment.substr(assignment.find('=') + 1);
  const json value = json::parse(text, nullptr, /*allow_exceptions=*/false);
  const JsonFields given(json::object({{name, value.is_primitive() ? value : json(text)}}),
                         "--set");
  std::set<std::string> known;
  for (const ConfigKey& key : all_keys(config.architecture)) {
    if (key.name == name) read_given_key(given, key, config);
    known.insert(key.name);
  }
  if (known.contains(name)) return;
  throw Error("--set {:.100}: {} does not read that key; it has {}", name, config.architecture,
              fmt::join(known, ", "));
}

json config_to_json(const LanguageModelConfig& config) {
  json file = {{"model_type", config.architecture}, {"torch_dtype", "float32"}};
  const auto write = [&](std::string name, const ConfigValue& value) {
    std::ranges::replace(name, '.', '/');
    file[json::json_pointer("/" + name)] = as_json(value);
  };
  for (const ConfigKey& key : all_keys(config.architecture)) {
    if (!key.has_default()) continue;
    write(key.name, key.otherwise);
    std::visit(
        [&](auto field) {
          if constexpr (!is_none<decltype(field)>) write(key.name, config.*field);
        },
        key.field);
  }
  for (const auto& [name, value] : config.extra) write(name, value);
  for (const auto& [name, value] : nn::find_architecture(config.architecture).also_written) {
    write(name, value);
  }
  return file;
}

text::Ids token_ids(const JsonFields& file, std::string_view key, Index vocab_size) {
  text::Ids ids;
  if (!file.has(key)) return ids;
  for (const json& id : file[key].is_array() ? file[key] : json::array({file[key]})) {
    if (!id.is_number_integer()) file.refuse(key, "a token's id, or a list of them");
    const auto number = id.get<double>();
    if (number >= 0 && number < vocab_size) ids.push_back(id.get<int>());
  }
  return ids;
}

std::map<std::string, double> read_generation_config(const JsonFields& file) {
  for (const char* key : {"suppress_tokens", "begin_suppress_tokens", "bad_words_ids",
                          "sequence_bias", "stop_strings"}) {
    allow_only(file, key, {json::array()}, "; remove the key to run the model without it");
  }
  for (const char* key : {"no_repeat_ngram_size", "min_length", "min_new_tokens"}) {
    allow_only(file, key, {0}, "; remove the key to run the model without it");
  }
  for (const char* key : {"forced_bos_token_id", "forced_eos_token_id"}) {
    allow_only(file, key, {}, "; remove the key to run the model without it");
  }

  std::map<std::string, double> sampling;
  const auto take = [&](const char* key, double least, double most) {
    if (!file.has(key)) return;
    sampling[key] = file.get(key, 0.0);
    if (sampling[key] >= least && sampling[key] <= most) return;
    file.refuse(key, fmt::format("from {} to {}", least, most));
  };
  take("repetition_penalty", 0.01, 100);
  take("temperature", 0, 1000);
  take("top_p", 1e-9, 1);
  take("top_k", -1, 1e9);  // some programs write −1 for no limit
  if (sampling.contains("top_k")) sampling["top_k"] = std::max(std::floor(sampling["top_k"]), 0.0);
  if (!file.get("do_sample", true)) sampling["temperature"] = 0;
  return sampling;
}

/// transformers refuses the keys of sampling unless "do_sample" is true.
json sampling_to_json(const std::map<std::string, double>& sampling) {
  const bool is_greedy = sampling.contains("temperature") && sampling.at("temperature") == 0;
  json file = json::object();
  for (const auto& [key, value] : sampling) {
    if (key != "repetition_penalty") file["do_sample"] = !is_greedy;
    if (key != "repetition_penalty" && is_greedy) continue;
    file[key] = key == "top_k" ? json(static_cast<Index>(value)) : json(value);
  }
  return file;
}

std::string read_tokenizer_config(const JsonFields& file) {
  for (const char* key : {"add_prefix_space", "add_eos_token"}) {
    allow_only(file, key, {false}, "; it adds nothing to a text");
  }
  if (!file["chat_template"].is_array()) return file.get<std::string>("chat_template", "");
  for (const json& entry : file["chat_template"]) {
    const JsonFields named(entry, fmt::format("{}, in \"chat_template\"", file.origin()));
    if (named["name"] == "default") return named.get<std::string>("template", "");
  }
  return "";
}

}  // namespace heed::lm::detail
