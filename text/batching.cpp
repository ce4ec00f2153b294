#include "text/batching.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tensor/create.hpp"

namespace heed::text {
namespace {

Index longest_side(const TokenPair& pair) {
  return std::max(std::ssize(pair.source), std::ssize(pair.target)) + 1;  // with <eos>
}

/// Pairs are sorted by their longer side, which is what the budget counts. Among those that tie,
/// short sources come first and short targets last, so that both sides of a batch need little
/// padding. Every other length runs the other way, so that a batch which spans two joins like ends.
std::pair<Index, Index> sort_key(const TokenPair& pair) {
  const Index longest = longest_side(pair);
  const Index lean = std::ssize(pair.source) - std::ssize(pair.target);
  return {longest, longest % 2 == 0 ? lean : -lean};
}

std::vector<Index> positions(const std::vector<TokenPair>& pairs) {
  std::vector<Index> all(pairs.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

std::vector<std::vector<Index>> plan_batches(const std::vector<TokenPair>& pairs,
                                             Index batch_tokens, Rng& rng) {
  if (batch_tokens < 1) {
    throw Error("plan_batches: batch_tokens must be at least 1, but is {}", batch_tokens);
  }
  std::vector<Index> order = positions(pairs);
  rng.shuffle(order);  // pairs with the same lengths meet in a new order each epoch
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return sort_key(pairs[a]) < sort_key(pairs[b]); });

  std::vector<std::vector<Index>> batches;
  for (const Index position : order) {
    const Index room = batch_tokens / longest_side(pairs[position]);  // it is the longest so far
    if (batches.empty() || std::ssize(batches.back()) >= room) batches.emplace_back();
    batches.back().push_back(position);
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
  return make_batch(pairs, positions(pairs));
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
