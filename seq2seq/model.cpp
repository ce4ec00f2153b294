#include "seq2seq/model.hpp"

#include <string>
#include <system_error>
#include <utility>

#include "base/files.hpp"
#include "base/memory.hpp"
#include "optim/average.hpp"
#include "seq2seq/detail/config.hpp"
#include "tensor/elementwise.hpp"
#include "tensor/reduce.hpp"

namespace heed::seq2seq {
namespace {

namespace fs = std::filesystem;
using base::read_file;
using base::write_file;

constexpr const char* config_name = "config.json";
constexpr const char* tokenizer_name = "tokenizer.json";
constexpr const char* weights_name = "model.safetensors";
constexpr std::size_t max_config_bytes = 1 << 20;

/// 0 for a file that is not there; whoever reads it will say so.
std::uintmax_t size_of(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  return error ? 0 : size;
}

void check_is_model_folder(const fs::path& folder) {
  std::error_code error;
  const fs::file_status status = fs::status(folder, error);
  if (error) throw Error("cannot open the model folder {}: {}", folder.string(), error.message());
  const std::string remedy =
      fmt::format("a model is a folder with {}, {} and {}, as `heed train --out` makes",
                  config_name, tokenizer_name, weights_name);
  if (!fs::is_directory(status)) throw Error("{} is not a folder; {}", folder.string(), remedy);
  for (const char* name : {config_name, tokenizer_name, weights_name}) {
    if (fs::exists(folder / name, error) || error) continue;
    throw Error("{} has no {}; {}", folder.string(), name, remedy);
  }
}

void check_vocabulary(const nn::TransformerConfig& config, const text::Tokenizer& tokenizer,
                      const fs::path& folder) {
  if (tokenizer.size() == config.vocab_size) return;
  throw Error(
      "{}: the tokenizer has {} tokens, but vocab_size is {}; a model works only with the "
      "tokenizer that it was trained with",
      folder.string(), tokenizer.size(), config.vocab_size);
}

/// The weights as float32, if every one is a finite number.
NamedTensors checked_weights(NamedTensors weights, const fs::path& file) {
  for (auto& [name, weight] : weights) {
    if (weight.dtype() != DType::float32 && weight.dtype() != DType::float64) {
      throw Error("{}: {} is {}, but weights must be float32", file.string(), name, weight.dtype());
    }
    weight = weight.to(DType::float32);
    if (all(isfinite(weight))) continue;
    throw Error("{}: {} holds NaN or infinity; use a checkpoint from before training diverged",
                file.string(), name);
  }
  return weights;
}

nn::Transformer load_transformer(const nn::TransformerConfig& config, const fs::path& folder) {
  const fs::path file = folder / weights_name;
  const NamedTensors weights = checked_weights(load_safetensors(file), file);
  try {
    // Millions of thin layers have few parameters, but would take long to build.
    if (const Index layers = config.encoder_layers + config.decoder_layers;
        layers > std::ssize(weights)) {
      throw Error("{} tensors cannot fill {} layers", weights.size(), layers);
    }
    Rng unused(0);  // the first weights are all overwritten
    nn::Transformer transformer(config, unused);
    transformer.load_state_dict(weights);
    return transformer;
  } catch (const Error& error) {
    throw Error("{} does not fit {}: {}", file.string(), config_name, error.what());
  }
}

bool holds(const fs::path& file, const std::string& bytes) {
  return size_of(file) == bytes.size() && read_file(file, bytes.size()) == bytes;
}

/// Replaces all three files. They are written under other names first, so a full disk costs
/// nothing. Then the old weights go first and the new ones come last, so that not even a crash
/// between the renames leaves weights beside another model's tokenizer.
void replace_model(const fs::path& folder, const std::string& config, const std::string& tokenizer,
                   const NamedTensors& weights) {
  const auto staged = [&](const char* name) { return folder / fmt::format("{}.new", name); };
  const auto names = {config_name, tokenizer_name, weights_name};
  try {
    write_file(staged(config_name), config);
    write_file(staged(tokenizer_name), tokenizer);
    save_safetensors(staged(weights_name), weights);
  } catch (...) {
    std::error_code ignored;
    for (const char* name : names) fs::remove(staged(name), ignored);
    throw;
  }
  fs::remove(folder / weights_name);
  for (const char* name : names) fs::rename(staged(name), folder / name);
  base::sync_folder(folder);
}

}  // namespace

nn::TransformerConfig detail::load_config(const fs::path& folder) {
  check_is_model_folder(folder);
  const fs::path file = folder / config_name;
  return config_from_json(read_file(file, max_config_bytes), file.string());
}

Model load_model(const fs::path& folder) {
  const nn::TransformerConfig config = detail::load_config(folder);
  const double parameters = nn::parameter_count(config);
  base::require_memory(sizeof(float) * parameters + size_of(folder / weights_name),
                       fmt::format("loading {}, a model of {:.3g} million parameters,",
                                   folder.string(), parameters / 1e6),
                       "free some memory, or use a smaller model");
  text::Tokenizer tokenizer = text::Tokenizer::load(folder / tokenizer_name);
  check_vocabulary(config, tokenizer, folder);
  return {load_transformer(config, folder), std::move(tokenizer)};
}

void save_model(const fs::path& folder, const Model& model) {
  check_vocabulary(model.transformer.config(), model.tokenizer, folder);
  const NamedTensors weights = checked_weights(model.transformer.state_dict(), folder);
  const std::string config = detail::config_to_json(model.transformer.config());
  const std::string tokenizer = model.tokenizer.to_json();
  try {
    if (fs::create_directories(folder)) base::sync_folder(folder / "..");
    if (holds(folder / config_name, config) && holds(folder / tokenizer_name, tokenizer)) {
      save_safetensors(folder / weights_name, weights);
    } else {
      replace_model(folder, config, tokenizer, weights);
    }
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot save a model in {}: {}", folder.string(), error.code().message());
  }
}

Model average_models(const std::vector<fs::path>& folders) {
  if (folders.empty()) throw Error("average_models: there must be at least one folder");
  const fs::path& first = folders.front();
  const nn::TransformerConfig config = detail::load_config(first);
  for (const fs::path& folder : folders) {
    nn::TransformerConfig other = detail::load_config(folder);
    other.dropout = config.dropout;
    const std::string difference = detail::config_difference(config, other);
    if (difference.empty()) continue;
    throw Error("cannot average {} with {}: {}; use checkpoints of one run", first.string(),
                folder.string(), difference);
  }
  // The result, the float64 sums, and one more model with its file.
  base::require_memory(5 * sizeof(float) * nn::parameter_count(config),
                       fmt::format("averaging models the size of {}", first.string()),
                       "free some memory");

  Model result = load_model(first);
  optim::WeightAverage average;
  average.add(result.transformer.state_dict());
  for (auto folder = folders.begin() + 1; folder != folders.end(); ++folder) {
    const Model model = load_model(*folder);
    if (model.tokenizer != result.tokenizer) {
      throw Error(
          "cannot average {} with {}: their {} files differ, so the same id means different "
          "tokens; use checkpoints of one run",
          first.string(), folder->string(), tokenizer_name);
    }
    average.add(model.transformer.state_dict());
  }
  result.transformer.load_state_dict(average.mean());
  return result;
}

}  // namespace heed::seq2seq
