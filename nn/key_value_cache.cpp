#include "nn/key_value_cache.hpp"

#include <algorithm>

namespace heed::nn {

KeyValueCache& KeyValueCache::operator=(KeyValueCache&& other) noexcept {
  layers_ = std::exchange(other.layers_, {});
  length_ = std::exchange(other.length_, 0);
  return *this;
}

void KeyValueCache::truncate(Index length) {
  if (length < 0 || length > length_) {
    throw Error("truncate: the cache holds {} positions, so it cannot keep {}", length_, length);
  }
  length_ = length;
}

void KeyValueCache::reserve(const LanguageModelConfig& config, Index batch, Index count,
                            DType dtype) {
  const auto shape = [&](Index capacity) {
    return Shape{2, batch, config.kv_heads, capacity, config.d_head};
  };
  const auto fits = [&](const Tensor& layer) {
    return layer.defined() && layer.dtype() == dtype && layer.shape() == shape(layer.size(-2));
  };
  if (std::ssize(layers_) != config.layers || !std::ranges::all_of(layers_, fits)) {
    if (length_ > 0) {
      throw Error("the cache was filled by another model, or with a batch size other than {}",
                  batch);
    }
    layers_.assign(config.layers, zeros(shape(0), dtype));
  }
  for (Tensor& layer : layers_) {
    if (length_ + count <= layer.size(-2)) continue;
    // The room doubles, so on average a position is moved about once, however long the text gets.
    const Index capacity = std::clamp(2 * layer.size(-2), length_ + count, config.max_positions);
    const Tensor larger = zeros(shape(capacity), dtype);
    slice(larger, -2, 0, length_).copy_(slice(layer, -2, 0, length_));
    layer = larger;
  }
}

KeysValues KeyValueCache::append(Index layer, const KeysValues& next) {
  const Index end = length_ + next.keys.size(-2);
  const Tensor keys = slice(select(layers_[layer], 0, 0), -2, 0, end);
  const Tensor values = slice(select(layers_[layer], 0, 1), -2, 0, end);
  slice(keys, -2, length_, end).copy_(next.keys.value());
  slice(values, -2, length_, end).copy_(next.values.value());
  return {.keys = keys, .values = values};
}

}  // namespace heed::nn
