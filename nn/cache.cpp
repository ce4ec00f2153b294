#include "nn/cache.hpp"

#include "tensor/detail/checks.hpp"

namespace heed::nn {
namespace {

void take_rows(KeysValues& cached, const Tensor& rows) {
  if (!cached.keys.defined()) return;
  cached = {index_select(cached.keys, 0, rows), index_select(cached.values, 0, rows)};
}

}  // namespace

void DecoderCache::reorder(const std::vector<int>& parents) {
  const Tensor rows = from_ints(parents);
  detail::require_indices("reorder", "row", rows, std::ssize(sentences_));
  if (equal(rows, arange(std::ssize(sentences_)))) return;
  for (LayerCache& layer : layers_) take_rows(layer.target, rows);

  // Hypotheses of one sentence hold the same source, so swapping among them moves none of it.
  const std::vector<int> sentences = index_select(from_ints(sentences_), 0, rows).to_ints();
  if (sentences == sentences_) return;
  sentences_ = sentences;
  for (LayerCache& layer : layers_) take_rows(layer.source, rows);
  if (source_visible_.defined()) source_visible_ = index_select(source_visible_, 0, rows);
}

}  // namespace heed::nn
