#include "lm/detail/adapter.hpp"

#include <vector>

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "tensor/safetensors.hpp"

namespace heed::lm::detail {
namespace {

constexpr const char* adapter_weights_name = "adapter/adapter_model.safetensors";

}  // namespace

Adapter::Adapter(nn::LanguageModel& network, Index rank, const std::filesystem::path& base_model,
                 Rng& rng)
    : Module("Adapter") {
  const Index alpha = 2 * rank;  // so that the update is 2 B A, whatever the rank
  const std::vector<std::string> targets =
      network.add_lora({.rank = rank, .alpha = static_cast<double>(alpha)}, rng);
  for (const auto& [name, parameter] : network.named_parameters()) {
    if (!parameter.is_frozen()) register_weight_matrix(name, parameter);
  }
  weights_ = network.adapter_state_dict();
  const nlohmann::json config = {
      {"peft_type", "LORA"},
      {"task_type", "CAUSAL_LM"},
      {"base_model_name_or_path", absolute(base_model).string()},
      {"r", rank},
      {"lora_alpha", alpha},
      {"lora_dropout", 0.0},
      {"bias", "none"},
      {"target_modules", targets},
      {"fan_in_fan_out", network.config().architecture == nn::Architecture::gpt2}};
  config_ = config.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

void Adapter::save(const std::filesystem::path& model_folder) const {
  create_directories(model_folder / "adapter");
  base::write_file(model_folder / "adapter/adapter_config.json", config_);
  save_safetensors(model_folder / adapter_weights_name, weights_, {{"format", "pt"}});
}

void Adapter::load(const std::filesystem::path& model_folder) const {
  const SafetensorsReader file(model_folder / adapter_weights_name);
  for (const auto& [name, weight] : weights_) weight.copy_(file.read(name));
}

}  // namespace heed::lm::detail
