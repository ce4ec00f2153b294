#include "optim/checkpoint.hpp"

#include <system_error>

#include "base/files.hpp"
#include "optim/detail/checks.hpp"

namespace heed::optim {

namespace fs = std::filesystem;

void save_checkpoint(const fs::path& folder, const nn::Module& model, const Trainer& trainer,
                     const std::map<std::string, std::string>& other_files) {
  const fs::path target = folder.has_filename() ? folder : folder.parent_path();  // "a/" is "a"
  std::error_code failure;
  if (fs::exists(target, failure)) {
    throw Error("{} exists already; give each checkpoint a new name", target.string());
  }
  const auto check = [&] {
    if (failure) throw Error("cannot write {}: {}", target.string(), failure.message());
  };

  // The files are written under a hidden name, and one rename then makes them all appear at once.
  const fs::path partial =
      target.parent_path() / fmt::format(".{}.partial", target.filename().string());
  try {
    fs::remove_all(partial, failure);  // left by a save that was killed
    fs::create_directories(partial, failure);
    check();
    save_safetensors(partial / "model.safetensors", model.state_dict());
    save_safetensors(partial / "trainer.safetensors", trainer.state_dict());
    for (const auto& [name, bytes] : other_files) base::write_file(partial / name, bytes);
    fs::rename(partial, target, failure);
    check();
  } catch (...) {
    fs::remove_all(partial, failure);
    throw;
  }
  base::sync_folder(target.has_parent_path() ? target.parent_path() : ".");
}

void load_checkpoint(const fs::path& folder, const nn::Module& model, Trainer& trainer) {
  const fs::path weights_file = folder / "model.safetensors";
  const fs::path state_file = folder / "trainer.safetensors";
  const NamedTensors weights = load_safetensors(weights_file);
  const NamedTensors state = load_safetensors(state_file);
  detail::check_same_layout(weights_file.string(), weights, model.state_dict());
  detail::check_same_layout(state_file.string(), state, trainer.state_dict());
  trainer.load_state_dict(state);
  model.load_state_dict(weights);
}

}  // namespace heed::optim
