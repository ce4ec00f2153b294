// What gpt2.cpp and llama.cpp share.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nn/language_model.hpp"

namespace heed::detail {

/// Checks the config, and fills in kv_heads and d_head.
nn::LanguageModelConfig completed(nn::LanguageModelConfig config);

/// One module's place in a WeightSource, while a model is being built:
/// (weights / "ln_f").get("bias", {768}) asks for "transformer.ln_f.bias".
class Weights {
 public:
  /// Each Linear that is made is also added to `linears`, where LoRA finds it.
  Weights(const nn::WeightSource& source, std::vector<nn::Linear>& linears)
      : source_(&source), linears_(&linears) {}

  Weights operator/(std::string_view module) const;

  Tensor get(std::string_view name, const Shape& shape) const;
  nn::Embedding embedding(Index count, Index width) const;
  nn::Linear linear(Index in, Index out, nn::WeightLayout layout, bool bias) const;

 private:
  const nn::WeightSource* source_;
  std::vector<nn::Linear>* linears_;
  std::string prefix_;
};

/// A language model without its output layer.
class Decoder : public nn::Module {
 public:
  virtual ~Decoder() = default;

  /// ids [batch, length] → the last layer's output [batch, length, d_model]. The cache may be null.
  virtual Variable operator()(const Tensor& ids, nn::KeyValueCache* cache,
                              nn::Context context) const = 0;
  virtual Variable last_norm(const Variable& x, nn::Context context) const = 0;
  virtual const nn::Embedding& tokens() const = 0;

 protected:
  explicit Decoder(std::string description) : Module(std::move(description)) {}

  /// The config's layers, as "name.0", "name.1" and so on.
  template <class Layer>
  std::vector<Layer> register_layers(std::string_view name, const Weights& weights,
                                     const nn::LanguageModelConfig& config) {
    std::vector<Layer> layers;
    for (Index i = 0; i < config.layers; ++i) {
      const std::string own = fmt::format("{}.{}", name, i);
      layers.push_back(register_module(own, Layer(weights / own, config, i)));
    }
    return layers;
  }
};

std::shared_ptr<Decoder> make_gpt2(const nn::LanguageModelConfig& config, const Weights& weights);
std::shared_ptr<Decoder> make_llama(const nn::LanguageModelConfig& config, const Weights& weights);

/// The part of a layer's self-attention that lies between its projections.
class CausalAttention : public nn::Module {
 protected:
  CausalAttention(std::string description, Index layer);

  /// Each query attends to its own position and the earlier ones, those in the cache included.
  /// Gives the heads side by side: [batch, n, heads · d_head].
  Variable attend(const Variable& queries,  // [batch, heads, n, d_head]
                  nn::KeysValues memory,    // [batch, kv_heads, n, d_head]
                  nn::KeyValueCache* cache, nn::Context context) const;

 private:
  Index layer_;
};

}  // namespace heed::detail
