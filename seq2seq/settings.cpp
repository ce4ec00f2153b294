#include "seq2seq/settings.hpp"

#include "seq2seq/detail/recipe.hpp"

namespace heed::seq2seq {

TrainSettings preset_settings(std::string_view name) {
  if (name == "toy") {
    return {.vocab_size = 1000,
            .d_model = 64,
            .layers = 2,
            .d_ff = 128,
            .batch_tokens = 512,
            .lr = 3e-3,
            .warmup = 200,
            .schedule = "linear",
            .dropout = 0,
            .label_smoothing = 0,
            .clip_norm = 1,
            .epochs = 6};
  }
  if (name == "tiny") return {};
  if (name == "small") {
    return {.vocab_size = 8000,
            .d_model = 256,
            .layers = 3,
            .d_ff = 1024,
            .lr = 1e-3,
            .warmup = 1000,
            .clip_norm = 1};
  }
  if (name == "base") {
    return {.vocab_size = 16000,
            .d_model = 512,
            .heads = 8,
            .layers = 6,
            .d_ff = 2048,
            .lr = 5e-4,
            .warmup = 4000,
            .dropout = 0.1,
            .clip_norm = 1};
  }
  throw Error("there is no preset '{}'; choose one of {}", name,
              fmt::join(detail::preset_names(), ", "));
}

TrainSettings read_recipe(const std::filesystem::path& file) {
  return detail::resolve({detail::read_choices(file)});
}

}  // namespace heed::seq2seq
