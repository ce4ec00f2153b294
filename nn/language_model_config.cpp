#include "nn/language_model_config.hpp"

#include <cmath>
#include <limits>
#include <string_view>

#include "nn/detail/checks.hpp"
#include "nn/detail/decoder.hpp"

namespace heed {

nn::LanguageModelConfig detail::completed(nn::LanguageModelConfig config) {
  constexpr std::string_view op = "LanguageModel";
  const bool gpt2 = config.architecture == nn::Architecture::gpt2;
  if (gpt2 || config.d_head == 0) check_heads(op, config.d_model, config.heads);
  if (config.d_head == 0) config.d_head = config.d_model / config.heads;
  if (config.kv_heads == 0) config.kv_heads = config.heads;

  const auto check_size = [&](std::string_view name, Index size) {
    constexpr Index largest = std::numeric_limits<int>::max();  // so no product of two overflows
    if (positive(op, name, size) > largest) {
      throw Error("{}: {} must be at most {}, not {}", op, name, largest, size);
    }
  };
  check_size("vocab_size", config.vocab_size);
  check_size("d_model", config.d_model);
  check_size("heads", config.heads);
  check_size("d_ff", config.d_ff);
  check_size("layers", config.layers);
  check_size("max_positions", config.max_positions);
  check_size("kv_heads", config.kv_heads);
  check_size("d_head", config.d_head);
  check_dropout(op, config.dropout);
  if (!std::isfinite(config.norm_eps) || config.norm_eps < 0) {
    throw Error("{}: norm_eps must be finite and at least 0, not {}", op, config.norm_eps);
  }
  if (gpt2 && (config.kv_heads != config.heads || config.d_head * config.heads != config.d_model)) {
    throw Error("{}: GPT-2 has no kv_heads or d_head of its own. Leave them out, or use Llama", op);
  }
  if (config.heads % config.kv_heads != 0) {
    throw Error("{}: {} heads cannot share {} kv_heads equally", op, config.heads, config.kv_heads);
  }
  if (!gpt2) check_rotary(op, config.d_head, config.rope_theta);
  return config;
}

double nn::LanguageModelConfig::parameter_count() const {
  const LanguageModelConfig full = detail::completed(*this);
  const double d = full.d_model;
  const double tables = d * full.vocab_size * (full.tied ? 1 : 2);
  if (full.architecture == Architecture::gpt2) {
    const double norm = 2 * d;
    const double attention = 4 * (d * d + d);
    const double feed_forward = 2 * d * full.d_ff + full.d_ff + d;
    return tables + d * full.max_positions + full.layers * (attention + feed_forward + 2 * norm) +
           norm;
  }
  const double attention = 2 * d * full.d_head * (full.heads + full.kv_heads);
  const double feed_forward = 3 * d * full.d_ff;
  return tables + full.layers * (attention + feed_forward + 2 * d) + d;
}

}  // namespace heed
