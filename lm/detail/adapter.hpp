// The part of a model that learns under --lora, and the folder from which PEFT loads it.
#pragma once

#include <filesystem>
#include <string>

#include "nn/language_model.hpp"

namespace heed::lm::detail {

/// A module of the adapters alone, so that no checkpoint repeats the frozen weights.
class Adapter : public nn::Module {
 public:
  /// Adds LoRA to each linear layer of the network, which was loaded from `base_model`.
  Adapter(nn::LanguageModel& network, Index rank, const std::filesystem::path& base_model,
          Rng& rng);

  // As adapter/ inside a model's folder.
  void save(const std::filesystem::path& model_folder) const;
  void load(const std::filesystem::path& model_folder) const;

 private:
  NamedTensors weights_;  // the network's own tensors, under PEFT's names
  std::string config_;
};

}  // namespace heed::lm::detail
