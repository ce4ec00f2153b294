#pragma once

#include <vector>

#include "nn/layers.hpp"

namespace heed::nn {

/// The keys and values that decoding has computed so far, a row for each hypothesis. The mask keeps
/// later tokens from changing them, so each is computed once. Transformer::start() makes one.
class DecoderCache {
 public:
  /// How many target positions it holds.
  Index length() const { return length_; }
  const std::vector<LayerCache>& layers() const { return layers_; }

  /// Row i becomes what row parents[i] was. Rows may be repeated or dropped, as a beam does.
  void reorder(const std::vector<int>& parents);

 private:
  friend class Transformer;

  std::vector<LayerCache> layers_;
  Mask source_visible_;
  std::vector<int> sentences_;  // which source sentence each row translates
  Index length_ = 0;
};

}  // namespace heed::nn
