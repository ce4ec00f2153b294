#pragma once

#include <utility>
#include <vector>

#include "nn/language_model_config.hpp"
#include "nn/multi_head_attention.hpp"

namespace heed::detail {
class CausalAttention;
}  // namespace heed::detail

namespace heed::nn {

/// The keys and values of the tokens that a LanguageModel has read, so that each is computed once.
/// It starts empty and grows in place: a new token is written after the others, which stay where
/// they are. So it cannot be copied, only moved.
class KeyValueCache {
 public:
  KeyValueCache() = default;
  KeyValueCache(KeyValueCache&& other) noexcept { *this = std::move(other); }
  KeyValueCache& operator=(KeyValueCache&& other) noexcept;

  /// How many positions it holds.
  Index length() const { return length_; }
  /// Forgets all but the first `length` positions.
  void truncate(Index length);

 private:
  friend class LanguageModel;
  friend class detail::CausalAttention;

  /// Makes room for `count` more positions.
  void reserve(const LanguageModelConfig& config, Index batch, Index count, DType dtype);
  /// Writes one layer's new positions after length(), and gives all of them so far.
  KeysValues append(Index layer, const KeysValues& next);

  std::vector<Tensor> layers_;  // each [2, batch, kv_heads, capacity, d_head]: keys, then values
  Index length_ = 0;
};

}  // namespace heed::nn
