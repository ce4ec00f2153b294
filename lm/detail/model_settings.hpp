// From the flags of `heed train` to the model that a run starts with, and back.
#pragma once

#include <filesystem>
#include <string_view>

#include "lm/settings.hpp"
#include "nn/language_model_config.hpp"

namespace heed::lm::detail {

/// Whether the flag describes a new model's network.
bool is_shape_setting(std::string_view name);

/// Refuses, by the flags' names, a shape that no model can have.
void check_new_model(const TrainSettings& settings);
nn::LanguageModelConfig new_model_config(const TrainSettings& settings, Index vocab_size);
/// The settings that would give this shape.
TrainSettings shape_settings(const nn::LanguageModelConfig& config);

/// The folder of the model to fine-tune. A run with LoRA always needs --init itself, because its
/// checkpoints hold only the adapters.
std::filesystem::path initial_model(const TrainSettings& settings);

}  // namespace heed::lm::detail
