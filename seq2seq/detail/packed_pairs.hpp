// A corpus of token ids in little memory. As two vectors of int, a pair of 17 tokens a side takes
// over 200 bytes; here it takes under 90.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "text/batching.hpp"

namespace heed::seq2seq::detail {

class PackedPairs {
 public:
  void push_back(const text::Ids& source, const text::Ids& target);

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  /// A copy of one pair.
  text::TokenPair operator[](std::size_t position) const;
  Index source_length(std::size_t position) const { return entries_[position].source_length; }
  Index target_length(std::size_t position) const { return entries_[position].target_length; }

  /// text::plan_batches and text::make_batch, for these pairs.
  std::vector<std::vector<Index>> plan_batches(Index batch_tokens, Rng& rng) const;
  text::Batch make_batch(const std::vector<Index>& chosen) const;

 private:
  struct Entry {
    std::size_t start = 0;  ///< in units_
    int source_length = 0;
    int target_length = 0;
  };

  // A deque grows without copying itself, which would need its memory twice.
  std::deque<Entry> entries_;
  std::deque<std::uint16_t> units_;  // an id below 2¹⁵ is one unit, and any other is two
};

}  // namespace heed::seq2seq::detail
