#include "lm/detail/model_settings.hpp"

#include "base/error.hpp"

namespace heed::lm::detail {

bool is_shape_setting(std::string_view name) {
  return name == "architecture" || name == "vocab-size" || name == "d-model" || name == "heads" ||
         name == "kv-heads" || name == "layers" || name == "d-ff";
}

void check_new_model(const TrainSettings& settings) {
  const TrainSettings& s = settings;
  constexpr Index least_vocab_size = 256 + 3;
  if (s.tokenizer.empty() && s.tokens == "bpe" && s.vocab_size < least_vocab_size) {
    throw Error("--vocab-size must be at least {}, for the bytes and the special tokens, but is {}",
                least_vocab_size, s.vocab_size);
  }
  if (s.d_model % s.heads != 0) {
    throw Error("--heads must divide --d-model, but {} does not divide {}", s.heads, s.d_model);
  }
  const Index kv_heads = s.kv_heads.value_or(s.heads);
  if (s.architecture == "gpt2" && kv_heads != s.heads) {
    throw Error("--kv-heads needs --architecture llama; in GPT-2 each head has its own keys");
  }
  if (s.heads % kv_heads != 0) {
    throw Error("--kv-heads must divide --heads, but {} does not divide {}", kv_heads, s.heads);
  }
  if (s.architecture == "llama" && s.d_model / s.heads % 2 != 0) {
    throw Error(
        "rotary positions turn pairs of numbers, so --d-model / --heads must be even, but is {}",
        s.d_model / s.heads);
  }
}

nn::LanguageModelConfig new_model_config(const TrainSettings& settings, Index vocab_size) {
  const bool is_gpt2 = settings.architecture == "gpt2";
  // GPT-2's feed-forward layer has two matrices, and Llama's three, of a multiple of 16 rows here.
  const Index d_ff = is_gpt2 ? 4 * settings.d_model : (settings.d_model + 5) / 6 * 16;
  return {.architecture = is_gpt2 ? nn::Architecture::gpt2 : nn::Architecture::llama,
          .vocab_size = vocab_size,
          .d_model = settings.d_model,
          .heads = settings.heads,
          .d_ff = settings.d_ff.value_or(d_ff),
          .layers = settings.layers,
          .max_positions = settings.context.value_or(128),
          .dropout = settings.dropout,
          .kv_heads = settings.kv_heads.value_or(settings.heads)};
}

TrainSettings shape_settings(const nn::LanguageModelConfig& config) {
  return {.vocab_size = config.vocab_size,
          .architecture = config.architecture == nn::Architecture::gpt2 ? "gpt2" : "llama",
          .d_model = config.d_model,
          .heads = config.heads,
          .kv_heads = config.kv_heads == 0 ? config.heads : config.kv_heads,
          .layers = config.layers,
          .d_ff = config.d_ff};
}

std::filesystem::path initial_model(const TrainSettings& settings) {
  return settings.lora ? settings.run.init : training::initial_model(settings.run);
}

}  // namespace heed::lm::detail
