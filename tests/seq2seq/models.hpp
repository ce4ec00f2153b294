// Models for tests: one that works, and untrained ones of any shape.
#pragma once

#include <filesystem>
#include <string>

#include "seq2seq/model.hpp"
#include "tests/support.hpp"

namespace heed::testing {

/// Reverses digits: "3 1 4" → "4 1 3". It is in format 1, and must stay as it is.
inline const std::filesystem::path reverse_model = HEED_TEST_DATA "/reverse-model";

inline constexpr nn::TransformerConfig small_config = {
    .d_model = 8, .heads = 2, .d_ff = 12, .encoder_layers = 1, .decoder_layers = 2};

inline seq2seq::Model untrained_model(nn::TransformerConfig config = small_config,
                                      std::uint64_t seed = 1,
                                      const std::string& text = "a dog, a cat, a dog and a cat") {
  const text::Tokenizer tokenizer = text::Tokenizer::learn({text}, 300);
  config.vocab_size = tokenizer.size();
  Rng rng(seed);
  return {nn::Transformer(config, rng), tokenizer};
}

/// Replaces the first `from` in a file.
inline void edit_file(const std::filesystem::path& file, const std::string& from,
                      const std::string& to) {
  std::string bytes = bytes_of(file);
  const std::size_t place = bytes.find(from);
  if (place == std::string::npos) throw Error("{} does not hold {}", file.string(), from);
  std::ofstream(file, std::ios::binary) << bytes.replace(place, from.size(), to);
}

}  // namespace heed::testing
