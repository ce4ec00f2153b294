#include "text/batching.hpp"

#include <algorithm>
#include <compare>
#include <cstdint>
#include <numeric>

#include "tensor/create.hpp"

namespace heed::text {
namespace {

/// Where a pair stands in the order from which batches are cut. The fields compare in turn.
struct Place {
  Index longest = 0;  ///< its longer side with <eos>, which is what the budget counts
  Index lean = 0;     ///< how unequal its sides are, so that the shorter needs little padding too
  std::uint64_t lot = 0;  ///< so that pairs of the same lengths meet in a new order each epoch
  Index position = 0;

  auto operator<=>(const Place&) const = default;
};

Place place_of(Index source, Index target, Index position, Rng& rng) {
  const Index longest = std::max(source, target) + 1;
  const Index lean = source - target;
  // Every other length runs backwards, so that a batch which spans two lengths joins like ends.
  return {longest, longest % 2 == 0 ? lean : -lean, rng.bits(), position};
}

}  // namespace

std::vector<std::vector<Index>> plan_batches(const std::vector<TokenPair>& pairs,
                                             Index batch_tokens, Rng& rng) {
  std::vector<std::pair<Index, Index>> lengths;
  lengths.reserve(pairs.size());
  for (const TokenPair& pair : pairs) lengths.emplace_back(pair.source.size(), pair.target.size());
  return plan_batches_by_length(lengths, batch_tokens, rng);
}

std::vector<std::vector<Index>> plan_batches_by_length(
    const std::vector<std::pair<Index, Index>>& lengths, Index batch_tokens, Rng& rng) {
  if (batch_tokens < 1) {
    throw Error("plan_batches: batch_tokens must be at least 1, but is {}", batch_tokens);
  }
  std::vector<Place> order;
  order.reserve(lengths.size());
  for (const auto& [source, target] : lengths) {
    order.push_back(place_of(source, target, std::ssize(order), rng));
  }
  std::sort(order.begin(), order.end());

  std::vector<std::vector<Index>> batches;
  for (const Place& place : order) {
    const Index room = batch_tokens / place.longest;  // no pair before it is longer
    if (batches.empty() || std::ssize(batches.back()) >= room) batches.emplace_back();
    batches.back().push_back(place.position);
  }
  rng.shuffle(batches);
  return batches;
}

Batch make_batch(const std::vector<TokenPair>& pairs, const std::vector<Index>& chosen) {
  if (chosen.empty()) throw Error("make_batch: a batch needs at least one pair");
  std::vector<Ids> source;
  std::vector<Ids> target_in;
  std::vector<Ids> target_out;
  Index target_tokens = 0;
  for (const Index position : chosen) {
    if (position < 0 || position >= std::ssize(pairs)) {
      throw Error("make_batch: there is no pair {} among {}", position, pairs.size());
    }
    const TokenPair& pair = pairs[position];
    source.emplace_back(pair.source).push_back(eos_id);
    Ids& read = target_in.emplace_back(1, bos_id);
    read.insert(read.end(), pair.target.begin(), pair.target.end());
    target_out.emplace_back(pair.target).push_back(eos_id);
    target_tokens += std::ssize(pair.target) + 1;
  }
  return {.source = pad_sequence(source),
          .target_in = pad_sequence(target_in),
          .target_out = pad_sequence(target_out),
          .target_tokens = target_tokens};
}

Batch make_batch(const std::vector<TokenPair>& pairs) {
  std::vector<Index> all(pairs.size());
  std::iota(all.begin(), all.end(), 0);
  return make_batch(pairs, all);
}

Tensor pad_sequence(const std::vector<Ids>& rows) {
  Index longest = 0;
  for (const Ids& row : rows) longest = std::max<Index>(longest, std::ssize(row));
  Ids padded;
  padded.reserve(rows.size() * longest);
  for (const Ids& row : rows) {
    padded.insert(padded.end(), row.begin(), row.end());
    padded.insert(padded.end(), longest - row.size(), pad_id);
  }
  return from_ints(padded, {std::ssize(rows), longest});
}

}  // namespace heed::text
