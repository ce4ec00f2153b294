// Training as it stands, saved so that it can go on later.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "nn/module.hpp"
#include "optim/trainer.hpp"

namespace heed::optim {

/// Makes a new folder with model.safetensors, trainer.safetensors and any `other_files`, given as
/// name and bytes. The folder appears whole or not at all, and one that exists is refused: give
/// each checkpoint its own name, so that a save which fails costs nothing but itself.
void save_checkpoint(const std::filesystem::path& folder, const nn::Module& model,
                     const Trainer& trainer,
                     const std::map<std::string, std::string>& other_files = {});

/// Puts both back as they were saved. If the checkpoint does not fit them, neither changes.
void load_checkpoint(const std::filesystem::path& folder, const nn::Module& model,
                     Trainer& trainer);

}  // namespace heed::optim
