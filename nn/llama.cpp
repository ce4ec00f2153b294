// Llama (Touvron et al. 2023), which SmolLM2 and many other models follow. It differs from GPT-2 in
// RMSNorm, rotary positions, grouped-query attention and a gated feed-forward, and it has no
// biases. The names are those of Hugging Face's weights.
#include <memory>
#include <vector>

#include "nn/detail/decoder.hpp"
#include "nn/detail/forms.hpp"
#include "nn/dropout.hpp"
#include "nn/gated_feed_forward.hpp"
#include "nn/rms_norm.hpp"
#include "nn/rotary.hpp"

namespace heed::nn {
namespace {

using detail::Weights;

Linear llama_linear(const Weights& weights, Index in, Index out) {
  return weights.linear(in, out, WeightLayout::out_in, /*bias=*/false);
}

RMSNorm llama_norm(const Weights& weights, const LanguageModelConfig& config) {
  return RMSNorm(weights.get("weight", {config.d_model}), config.norm_eps);
}

GatedFeedForward llama_feed_forward(const Weights& weights, Index d_model, Index d_ff) {
  return {llama_linear(weights / "gate_proj", d_model, d_ff),
          llama_linear(weights / "up_proj", d_model, d_ff),
          llama_linear(weights / "down_proj", d_ff, d_model)};
}

class LlamaAttention : public detail::CausalAttention {
 public:
  LlamaAttention(const Weights& weights, const LanguageModelConfig& config, Index layer)
      : CausalAttention(fmt::format("LlamaAttention({}/{} heads)", config.heads, config.kv_heads),
                        layer),
        heads_(config.heads),
        kv_heads_(config.kv_heads),
        query_(projection(weights, "q_proj", config.d_model, heads_ * config.d_head)),
        key_(projection(weights, "k_proj", config.d_model, kv_heads_ * config.d_head)),
        value_(projection(weights, "v_proj", config.d_model, kv_heads_ * config.d_head)),
        output_(projection(weights, "o_proj", heads_ * config.d_head, config.d_model)) {}

  Variable operator()(const Variable& x, const Rotations& positions, KeyValueCache* cache,
                      Context context) const {
    const Scope scope = enter();
    Variable queries = split_heads(query_(x, context), heads_);  // [batch, heads, length, d_head]
    Variable keys = split_heads(key_(x, context), kv_heads_);
    const Variable values = split_heads(value_(x, context), kv_heads_);
    queries = forms::rotate(queries, positions, context);
    keys = forms::rotate(keys, positions, context);
    return output_(attend(queries, {keys, values}, cache, context), context);
  }

 private:
  Linear projection(const Weights& weights, const char* name, Index in, Index out) {
    return register_module(name, llama_linear(weights / name, in, out));
  }

  Index heads_;
  Index kv_heads_;
  Linear query_;
  Linear key_;
  Linear value_;
  Linear output_;
};

class LlamaLayer : public Module {
 public:
  LlamaLayer(const Weights& weights, const LanguageModelConfig& config, Index layer)
      : Module("LlamaLayer"),
        attention_norm_(
            register_module("input_layernorm", llama_norm(weights / "input_layernorm", config))),
        attention_(
            register_module("self_attn", LlamaAttention(weights / "self_attn", config, layer))),
        feed_forward_norm_(register_module(
            "post_attention_layernorm", llama_norm(weights / "post_attention_layernorm", config))),
        feed_forward_(register_module(
            "mlp", llama_feed_forward(weights / "mlp", config.d_model, config.d_ff))),
        dropout_(register_module("dropout", Dropout(config.dropout))) {}

  /// Twice x + dropout(sublayer(norm(x))).
  Variable operator()(Variable x, const Rotations& positions, KeyValueCache* cache,
                      Context context) const {
    trace(context, "input", x);
    const Variable attended = attention_(attention_norm_(x, context), positions, cache, context);
    x = dropout_.add_to(x, attended, context);
    x = dropout_.add_to(x, feed_forward_(feed_forward_norm_(x, context), context), context);
    trace(context, "output", x);
    return x;
  }

 private:
  RMSNorm attention_norm_;
  LlamaAttention attention_;
  RMSNorm feed_forward_norm_;
  GatedFeedForward feed_forward_;
  Dropout dropout_;
};

class Llama : public detail::Decoder {
 public:
  Llama(const Weights& weights, const LanguageModelConfig& config)
      : Decoder("Llama"),
        config_(config),
        tokens_(register_module(
            "embed_tokens",
            (weights / "embed_tokens").embedding(config.vocab_size, config.d_model))),
        dropout_(register_module("dropout", Dropout(config.dropout))),
        layers_(register_layers<LlamaLayer>("layers", weights, config)),
        last_norm_(register_module("norm", llama_norm(weights / "norm", config))) {}

  Variable operator()(const Tensor& ids, KeyValueCache* cache, Context context) const override {
    Variable x = dropout_(tokens_(ids), context);  // [batch, length, d_model]
    const Rotations positions = rotary_positions(
        ids.size(1), config_.d_head, cache ? cache->length() : 0, config_.rope_theta, x.dtype());
    for (const LlamaLayer& layer : layers_) x = layer(x, positions, cache, context);
    return x;
  }

  Variable last_norm(const Variable& x, Context context) const override {
    return last_norm_(x, context);
  }

  const Embedding& tokens() const override { return tokens_; }

 private:
  LanguageModelConfig config_;
  Embedding tokens_;
  Dropout dropout_;
  std::vector<LlamaLayer> layers_;
  RMSNorm last_norm_;
};

}  // namespace
}  // namespace heed::nn

namespace heed::detail {

std::shared_ptr<Decoder> make_llama(const nn::LanguageModelConfig& config, const Weights& weights) {
  return std::make_shared<nn::Llama>(weights, config);
}

}  // namespace heed::detail
