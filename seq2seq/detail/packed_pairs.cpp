#include "seq2seq/detail/packed_pairs.hpp"

#include <utility>

namespace heed::seq2seq::detail {
namespace {

constexpr int two_units = 1 << 15;  // the bit that marks the first of an id's two units

}  // namespace

void PackedPairs::push_back(const text::Ids& source, const text::Ids& target) {
  entries_.push_back(
      {units_.size(), static_cast<int>(source.size()), static_cast<int>(target.size())});
  for (const text::Ids* side : {&source, &target}) {
    for (const int id : *side) {
      if (id >= two_units) units_.push_back(static_cast<std::uint16_t>(two_units | (id >> 16)));
      units_.push_back(static_cast<std::uint16_t>(id));
    }
  }
}

text::TokenPair PackedPairs::operator[](std::size_t position) const {
  const Entry& entry = entries_[position];
  text::TokenPair pair = {text::Ids(entry.source_length), text::Ids(entry.target_length)};
  auto unit = units_.begin() + static_cast<std::ptrdiff_t>(entry.start);
  for (text::Ids* side : {&pair.source, &pair.target}) {
    for (int& id : *side) {
      id = *unit++;
      if (id >= two_units) id = ((id - two_units) << 16) | *unit++;
    }
  }
  return pair;
}

std::vector<std::vector<Index>> PackedPairs::plan_batches(Index batch_tokens, Rng& rng) const {
  std::vector<std::pair<Index, Index>> lengths;
  lengths.reserve(size());
  for (const Entry& entry : entries_)
    lengths.emplace_back(entry.source_length, entry.target_length);
  return text::plan_batches_by_length(lengths, batch_tokens, rng);
}

text::Batch PackedPairs::make_batch(const std::vector<Index>& chosen) const {
  std::vector<text::TokenPair> pairs;
  pairs.reserve(chosen.size());
  for (const Index position : chosen) pairs.push_back((*this)[position]);
  return text::make_batch(pairs);
}

}  // namespace heed::seq2seq::detail
