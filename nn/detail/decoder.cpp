#include "nn/detail/decoder.hpp"

#include <utility>

#include "nn/detail/forms.hpp"
#include "nn/detail/trace_heads.hpp"
#include "tensor/detail/checks.hpp"

namespace heed::detail {

Weights Weights::operator/(std::string_view module) const {
  Weights inner = *this;
  inner.prefix_ = fmt::format("{}{}.", prefix_, module);
  return inner;
}

Tensor Weights::get(std::string_view name, const Shape& shape) const {
  const std::string path = prefix_ + std::string(name);
  const Tensor weight = (*source_)(path, shape);
  require_float("the weight " + path, weight);
  if (weight.shape() != shape) {
    throw Error("the weight {} is {}, but the config needs {}", path, weight.shape(), shape);
  }
  return weight.contiguous();
}

nn::Embedding Weights::embedding(Index count, Index width) const {
  return nn::Embedding(get("weight", {count, width}));
}

nn::Linear Weights::linear(Index in, Index out, nn::WeightLayout layout, bool bias) const {
  const bool out_in = layout == nn::WeightLayout::out_in;
  const Tensor weight = get("weight", out_in ? Shape{out, in} : Shape{in, out});
  return linears_->emplace_back(weight, bias ? get("bias", {out}) : Tensor(), layout);
}

CausalAttention::CausalAttention(std::string description, Index layer)
    : Module(std::move(description)), layer_(layer) {}

Variable CausalAttention::attend(const Variable& queries, nn::KeysValues memory,
                                 nn::KeyValueCache* cache, nn::Context context) const {
  const nn::Mask visible = nn::causal_mask(queries.size(-2), cache ? cache->length() : 0);
  if (cache) memory = cache->append(layer_, memory);
  const nn::Attended heads =
      nn::forms::grouped_query_attention(queries, memory.keys, memory.values, visible, context);
  trace_heads(path(), queries, memory, visible, heads, context);
  return nn::merge_heads(heads.context);
}

}  // namespace heed::detail
