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
  if (parents.empty()) throw Error("reorder: at least one row must be kept");
  const Tensor rows = from_ints(parents);
  detail::require_indices("reorder", "row", rows, std::ssize(sentences_));
  if (equal(rows, arange(std::ssize(sentences_)))) return;
  sentences_ = index_select(from_ints(sentences_), 0, rows).to_ints();
  for (LayerCache& layer : layers_) {
    take_rows(layer.target, rows);
    layer.source.rows = sentences_;  // the source stays where it is
  }
}

}  // namespace heed::nn
