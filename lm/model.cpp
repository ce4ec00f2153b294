#include "lm/model.hpp"

#include <algorithm>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/files.hpp"
#include "base/json_fields.hpp"
#include "base/memory.hpp"
#include "base/model_folder.hpp"
#include "lm/detail/config.hpp"
#include "lm/detail/hub_cache.hpp"
#include "lm/detail/weights.hpp"
#include "lm/folder.hpp"
#include "optim/average.hpp"
#include "tensor/detail/checks.hpp"
#include "tensor/safetensors.hpp"

namespace heed::lm {
namespace {

namespace fs = std::filesystem;
using base::JsonFields;
using nlohmann::json;

constexpr const char* generation_config_name = "generation_config.json";
constexpr const char* tokenizer_config_name = "tokenizer_config.json";
constexpr const char* chat_template_name = "chat_template.jinja";
constexpr std::size_t max_settings_bytes = 16 << 20;

/// A JSON file that a folder need not have.
JsonFields optional_settings(const fs::path& file) {
  if (!base::is_present(file)) return {json::object(), file.string()};
  return base::read_json_fields(file, max_settings_bytes);
}

/// A folder that has the files of a language model, and its config.json.
struct ModelFolder {
  fs::path path;
  JsonFields settings;
  nn::LanguageModelConfig config;
};

ModelFolder open_folder(const fs::path& name_or_folder) {
  const fs::path folder = find_model(name_or_folder);
  const std::string remedy =
      folder == name_or_folder
          ? fmt::format("a language model is a folder with {}, {} and {} or all its shards",
                        base::config_name, base::tokenizer_name, base::weights_name)
          : detail::how_to_download(name_or_folder.string());
  base::check_model_folder(folder, {base::config_name}, remedy);
  JsonFields settings = base::read_json_fields(folder / base::config_name, base::max_config_bytes);
  if (settings.has("format_version") && !settings.has("model_type")) {
    throw Error("{} is a translator, not a language model; use `heed translate` or `heed score`",
                folder.string());
  }
  const nn::LanguageModelConfig config = detail::config_from_json(settings);
  const bool is_pickled = base::is_present(folder / "pytorch_model.bin");
  base::check_model_folder(
      folder, detail::weight_files(folder),
      is_pickled ? "heed does not read pytorch_model.bin, so save it again with transformers"
                 : remedy);
  base::check_model_folder(folder, {base::tokenizer_name}, remedy);
  return {folder, std::move(settings), config};
}

void check_vocabulary(const nn::LanguageModelConfig& config, const text::GptTokenizer& tokenizer,
                      std::string_view origin) {
  if (tokenizer.size() <= config.vocab_size) return;
  throw Error(
      "{}: the tokenizer has {} tokens, but vocab_size is {}; a model works only with the "
      "tokenizer that it was trained with",
      origin, tokenizer.size(), config.vocab_size);
}

/// What `exact` will take is not known before the values are read.
double bytes_to_load(const nn::LanguageModelConfig& config, WeightFormat format) {
  const double each = format == WeightFormat::int8       ? 1.07
                      : format == WeightFormat::bfloat16 ? 2
                                                         : 4;
  return each * config.parameter_count();
}

/// tokenizer_config.json. With this class, transformers runs tokenizer.json exactly as it is.
json tokenizer_settings(const Model& model) {
  json settings = {{"tokenizer_class", "PreTrainedTokenizerFast"},
                   {"clean_up_tokenization_spaces", false},
                   {"model_max_length", model.network.config().max_positions}};
  // Naming an ordinary token here would make it special, and so change how texts are cut.
  const auto name_if_special = [&](const char* key, int id) {
    const std::string name = model.tokenizer.decode({id});
    if (model.tokenizer.encode(name, text::SpecialTokens::recognised) == text::Ids{id} &&
        model.tokenizer.encode(name) != text::Ids{id}) {
      settings[key] = name;
    }
  };
  if (model.start_token) name_if_special("bos_token", *model.start_token);
  if (!model.end_tokens.empty()) name_if_special("eos_token", model.end_tokens.back());
  if (!model.chat_template.empty()) settings["chat_template"] = model.chat_template;
  return settings;
}

}  // namespace

Model new_model(nn::LanguageModel network, text::GptTokenizer tokenizer) {
  check_vocabulary(network.config(), tokenizer, "new_model");
  const std::optional<int> end = tokenizer.find("<|endoftext|>");
  return {std::move(network), std::move(tokenizer), end ? text::Ids{*end} : text::Ids{}, end};
}

Model load_model(const fs::path& name_or_folder, WeightFormat format) {
  const auto [folder, settings, config] = open_folder(name_or_folder);
  const double parameters = config.parameter_count();
  base::require_memory(bytes_to_load(config, format),
                       fmt::format("loading {}, a model of {:.1f} million parameters,",
                                   name_or_folder.string(), parameters / 1e6),
                       format == WeightFormat::int8
                           ? "free some memory, or use a smaller model"
                           : "free some memory, or use int8 weights or a smaller model");

  text::GptTokenizer tokenizer = text::GptTokenizer::load(folder / base::tokenizer_name);
  check_vocabulary(config, tokenizer, folder.string());
  std::string chat_template =
      detail::read_tokenizer_config(optional_settings(folder / tokenizer_config_name));
  if (base::is_present(folder / chat_template_name)) {
    chat_template = base::read_file(folder / chat_template_name, base::max_config_bytes);
  }

  const JsonFields generation = optional_settings(folder / generation_config_name);
  detail::check_generation_config(generation);
  const JsonFields& starts = generation.has("bos_token_id") ? generation : settings;
  const JsonFields& ends = generation.has("eos_token_id") ? generation : settings;
  const text::Ids start = detail::token_ids(starts, "bos_token_id", tokenizer.size());
  text::Ids end_tokens = detail::token_ids(ends, "eos_token_id", tokenizer.size());

  return {detail::load_network(folder, config, format), std::move(tokenizer), std::move(end_tokens),
          start.empty() ? std::nullopt : std::optional(start.front()), std::move(chat_template)};
}

nn::LanguageModelConfig load_config(const fs::path& name_or_folder) {
  return open_folder(name_or_folder).config;
}

std::map<std::string, std::string> model_files(const Model& model) {
  check_vocabulary(model.network.config(), model.tokenizer, "cannot save the model");
  // null is written too, since transformers would put its own ids in place of a missing key.
  json tokens = {{"bos_token_id", nullptr}, {"eos_token_id", nullptr}};
  if (model.start_token) tokens["bos_token_id"] = *model.start_token;
  if (model.end_tokens.size() == 1) tokens["eos_token_id"] = model.end_tokens.front();
  if (model.end_tokens.size() > 1) tokens["eos_token_id"] = model.end_tokens;
  json config = detail::config_to_json(model.network.config());
  config.update(tokens);
  const auto written = [](const json& value) {
    return value.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
  };
  return {{base::config_name, written(config)},
          {generation_config_name, written(tokens)},
          {base::tokenizer_name, model.tokenizer.to_json()},
          {tokenizer_config_name, written(tokenizer_settings(model))}};
}

void save_model(const fs::path& folder, const Model& model) {
  NamedTensors weights = model.network.merged_state_dict();
  for (auto& [name, weight] : weights) {
    weight = heed::detail::checked_weight(folder.string(), name, weight);
  }
  base::save_model_folder(folder, model_files(model), [&](const fs::path& file) {
    save_safetensors(file, weights, {{"format", "pt"}});
  });
  // An earlier model's template would take the place of the one in tokenizer_config.json.
  std::error_code error;
  fs::remove(folder / chat_template_name, error);
  if (error) throw Error("cannot save a model in {}: {}", folder.string(), error.message());
}

Model average_models(const std::vector<fs::path>& folders) {
  if (folders.empty()) throw Error("average_models: there must be at least one folder");
  const auto refuse = [&](const fs::path& folder, std::string_view reason) {
    throw Error("cannot average {} with {}: {}; use checkpoints of one run",
                folders.front().string(), folder.string(), reason);
  };
  const nn::LanguageModelConfig config = load_config(folders.front());
  for (const fs::path& folder : folders) {
    const std::string difference = detail::config_difference(config, load_config(folder));
    if (!difference.empty()) refuse(folder, difference);
  }
  // The result, the float64 sums, and one more model.
  base::require_memory(4 * sizeof(float) * config.parameter_count(),
                       fmt::format("averaging models the size of {}", folders.front().string()),
                       "free some memory");

  Model result = load_model(folders.front());
  optim::WeightAverage average;
  average.add(result.network.state_dict());
  for (std::size_t i = 1; i < folders.size(); ++i) {
    const Model model = load_model(folders[i]);
    if (model.tokenizer.to_json() != result.tokenizer.to_json()) {
      refuse(folders[i], "their tokenizer.json files differ");
    }
    average.add(model.network.state_dict());
  }
  result.network.load_state_dict(average.mean());
  return result;
}

}  // namespace heed::lm
