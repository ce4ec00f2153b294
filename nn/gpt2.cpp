// GPT-2 (Radford et al. 2019): the Transformer's decoder without cross-attention, with the norm
// before each sublayer, learned positions and GELU. The names are those of its published weights.
#include <memory>
#include <vector>

#include "nn/detail/decoder.hpp"
#include "nn/detail/forms.hpp"
#include "nn/dropout.hpp"
#include "nn/layer_norm.hpp"

namespace heed::nn {
namespace {

using detail::Weights;

/// GPT-2 stores a weight as [in, out], and computes x W + b.
Linear gpt2_linear(const Weights& weights, Index in, Index out) {
  return weights.linear(in, out, WeightLayout::in_out, /*bias=*/true);
}

LayerNorm gpt2_norm(const Weights& weights, const LanguageModelConfig& config) {
  return {weights.get("weight", {config.d_model}), weights.get("bias", {config.d_model}),
          config.norm_eps};
}

class Gpt2Attention : public detail::CausalAttention {
 public:
  Gpt2Attention(const Weights& weights, Index d_model, Index heads, Index layer)
      : CausalAttention(fmt::format("Gpt2Attention({} heads)", heads), layer),
        heads_(heads),
        joint_(register_module("c_attn", gpt2_linear(weights / "c_attn", d_model, 3 * d_model))),
        output_(register_module("c_proj", gpt2_linear(weights / "c_proj", d_model, d_model))) {}

  Variable operator()(const Variable& x, KeyValueCache* cache, Context context) const {
    const Scope scope = enter();
    // One product gives the queries, keys and values side by side: [batch, length, 3 · d_model].
    const Variable all = joint_(x, context);
    const auto third = [&, width = x.size(-1)](Index n) {
      return split_heads(slice(all, -1, n * width, (n + 1) * width), heads_);
    };
    const Variable queries = third(0);  // [batch, heads, length, d_head]
    const Variable keys = third(1);
    const Variable values = third(2);
    return output_(attend(queries, {keys, values}, cache, context), context);
  }

 private:
  Index heads_;
  Linear joint_;
  Linear output_;
};

/// gelu(x W₁ + b₁) W₂ + b₂
class Gpt2FeedForward : public Module {
 public:
  Gpt2FeedForward(const Weights& weights, Index d_model, Index d_ff)
      : Module("Gpt2FeedForward"),
        up_(register_module("c_fc", gpt2_linear(weights / "c_fc", d_model, d_ff))),
        down_(register_module("c_proj", gpt2_linear(weights / "c_proj", d_ff, d_model))) {}

  Variable operator()(const Variable& x, Context context) const {
    const Scope scope = enter();
    return down_(forms::gelu_tanh(up_(x, context), context), context);
  }

 private:
  Linear up_;
  Linear down_;
};

class Gpt2Layer : public Module {
 public:
  Gpt2Layer(const Weights& weights, const LanguageModelConfig& config, Index layer)
      : Module("Gpt2Layer"),
        attention_norm_(register_module("ln_1", gpt2_norm(weights / "ln_1", config))),
        attention_(register_module(
            "attn", Gpt2Attention(weights / "attn", config.d_model, config.heads, layer))),
        feed_forward_norm_(register_module("ln_2", gpt2_norm(weights / "ln_2", config))),
        feed_forward_(
            register_module("mlp", Gpt2FeedForward(weights / "mlp", config.d_model, config.d_ff))),
        dropout_(register_module("dropout", Dropout(config.dropout))) {}

  /// Twice x + dropout(sublayer(norm(x))).
  Variable operator()(Variable x, KeyValueCache* cache, Context context) const {
    trace(context, "input", x);
    x = dropout_.add_to(x, attention_(attention_norm_(x, context), cache, context), context);
    x = dropout_.add_to(x, feed_forward_(feed_forward_norm_(x, context), context), context);
    trace(context, "output", x);
    return x;
  }

 private:
  LayerNorm attention_norm_;
  Gpt2Attention attention_;
  LayerNorm feed_forward_norm_;
  Gpt2FeedForward feed_forward_;
  Dropout dropout_;
};

class Gpt2 : public detail::Decoder {
 public:
  Gpt2(const Weights& weights, const LanguageModelConfig& config)
      : Decoder("Gpt2"),
        tokens_(
            register_module("wte", (weights / "wte").embedding(config.vocab_size, config.d_model))),
        positions_(register_module(
            "wpe", Embedding(weights.get("wpe.weight", {config.max_positions, config.d_model})))),
        dropout_(register_module("dropout", Dropout(config.dropout))),
        layers_(register_layers<Gpt2Layer>("h", weights, config)),
        last_norm_(register_module("ln_f", gpt2_norm(weights / "ln_f", config))) {}

  Variable operator()(const Tensor& ids, KeyValueCache* cache, Context context) const override {
    const Tensor places = arange(ids.size(1)) + (cache ? cache->length() : 0);
    Variable x = dropout_(tokens_(ids) + positions_(places), context);  // [batch, length, d_model]
    for (const Gpt2Layer& layer : layers_) x = layer(x, cache, context);
    return x;
  }

  Variable last_norm(const Variable& x, Context context) const override {
    return last_norm_(x, context);
  }

  const Embedding& tokens() const override { return tokens_; }

 private:
  Embedding tokens_;
  Embedding positions_;
  Dropout dropout_;
  std::vector<Gpt2Layer> layers_;
  LayerNorm last_norm_;
};

}  // namespace
}  // namespace heed::nn

namespace heed::detail {

std::shared_ptr<Decoder> make_gpt2(const nn::LanguageModelConfig& config, const Weights& weights) {
  return std::make_shared<nn::Gpt2>(weights, config);
}

}  // namespace heed::detail
