// Sentences of unequal length, packed into rectangles with little padding.
#pragma once

#include <utility>
#include <vector>

#include "tensor/random.hpp"
#include "tensor/tensor.hpp"
#include "text/ids.hpp"

namespace heed::text {

/// A sentence and its translation, without <bos> or <eos>.
struct TokenPair {
  Ids source;
  Ids target;
};

/// What one training step reads: int32 tensors, a row a sentence, filled up with <pad>.
struct Batch {
  Tensor source;            ///< [sentences, source length]: source <eos>
  Tensor target_in;         ///< [sentences, target length]: <bos> target
  Tensor target_out;        ///< [sentences, target length]: target <eos>
  Index target_tokens = 0;  ///< how many of target_out are not padding
};

/// Deals the pairs into batches for one epoch, each a list of positions in `pairs`. A batch holds
/// pairs of like length, with sentences × longest side (its <eos> included) ≤ batch_tokens; a pair
/// too long for that is a batch alone. `rng` decides which pairs meet and the order of the batches,
/// but not how many batches there are.
std::vector<std::vector<Index>> plan_batches(const std::vector<TokenPair>& pairs,
                                             Index batch_tokens, Rng& rng);
/// The same plan from the number of tokens in each source and target, for pairs stored elsewhere.
std::vector<std::vector<Index>> plan_batches_by_length(
    const std::vector<std::pair<Index, Index>>& lengths, Index batch_tokens, Rng& rng);

/// The pairs at the positions `chosen`, in that order.
Batch make_batch(const std::vector<TokenPair>& pairs, const std::vector<Index>& chosen);
/// All the pairs.
Batch make_batch(const std::vector<TokenPair>& pairs);

/// The rows as they are, filled up with <pad>: int32 [rows, longest].
Tensor pad_sequence(const std::vector<Ids>& rows);

}  // namespace heed::text
