// A very small Transformer with PyTorch's results for it, in float64. They were written by
// tests/reference/make_transformer_reference.py.
#pragma once

#include <string>

#include "nn/transformer.hpp"
#include "tests/tensor/compare.hpp"

namespace heed::testing {

struct Reference {
  /// The model starts with PyTorch's weights.
  explicit Reference(nn::Norm norm)
      : tensors(load_safetensors(fmt::format("{}/reference-{}.safetensors", HEED_TEST_DATA,
                                             norm == nn::Norm::pre ? "pre" : "post"))),
        model({.vocab_size = 9,
               .d_model = 6,
               .heads = 2,
               .d_ff = 7,
               .encoder_layers = 2,
               .decoder_layers = 2,
               .norm = norm},
              unused) {
    const std::string prefix = "initial.";
    NamedTensors weights;
    for (const auto& [name, value] : tensors) {
      if (name.starts_with(prefix)) weights[name.substr(prefix.size())] = value;
    }
    model.to(DType::float64);
    model.load_state_dict(weights);
  }

  Variable loss(nn::Context context = {}) const {
    return model.loss(tensors.at("source"), tensors.at("target_in"), tensors.at("target_out"),
                      {.label_smoothing = 0.1}, context);
  }

  NamedTensors tensors;
  Rng unused{0};
  nn::Transformer model;
};

}  // namespace heed::testing
