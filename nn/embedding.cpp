#include "nn/embedding.hpp"

#include <cmath>

#include "nn/detail/checks.hpp"
#include "tensor/detail/checks.hpp"

namespace heed::nn {

Embedding::Embedding(Index count, Index width, Rng& rng)
    : Module(fmt::format("Embedding({} × {})", detail::positive("Embedding", "the count", count),
                         detail::positive("Embedding", "the width", width))),
      weight_(register_parameter("weight", randn({count, width}, rng) / std::sqrt(width))) {}

Variable Embedding::operator()(const Tensor& ids) const {
  const Scope scope = enter();
  detail::require_indices("embedding", "id", ids, weight_.size(0));
  const Variable rows = index_select(weight_, 0, reshape(ids, {-1}));
  return reshape(rows, detail::replace_last(ids.shape(), 0, {weight_.size(1)}));
}

}  // namespace heed::nn
