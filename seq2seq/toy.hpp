// Two tasks that a small Transformer learns in seconds. They are text like any other.
#pragma once

#include <string_view>
#include <vector>

#include "tensor/random.hpp"
#include "text/corpus.hpp"

namespace heed::seq2seq {

enum class ToyTask {
  copy,     ///< "3 1 4" → "3 1 4"
  reverse,  ///< "3 1 4" → "4 1 3"
};

/// Every sequence belongs to one part for good, whatever the seed. So no model, however it was
/// trained on the first part, has seen a sequence of the other two.
enum class ToyPart { training, validation, test };

/// The task called "copy" or "reverse".
ToyTask toy_task(std::string_view name);

/// The given digits, each from 0 to 9, with the right answer.
text::SentencePair toy_pair(ToyTask task, const std::vector<int>& digits);

/// Random sequences with lengths uniform from 1 to 12. Those for validation and test are all
/// different, and have at least 4 digits: there are too few shorter ones to spare any.
std::vector<text::SentencePair> toy_pairs(ToyTask task, Index count, Rng& rng,
                                          ToyPart part = ToyPart::training);

}  // namespace heed::seq2seq
