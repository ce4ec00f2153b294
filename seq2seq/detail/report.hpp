// What a run tells its user before the first step.
#pragma once

#include <string>
#include <vector>

#include "seq2seq/detail/training_data.hpp"

namespace heed::seq2seq::detail {

/// The data as it was read, and the model.
std::vector<std::string> describe(const TrainingData& data, const nn::Transformer& model);

}  // namespace heed::seq2seq::detail
