// A training run with someone watching, as `heed train` and `heed demo` both want it.
#pragma once

#include <cstddef>

#include "seq2seq/train.hpp"

namespace heed::cli {

/// Trains with the report, the progress bar and `samples` translations at each validation, and
/// keeps curves.svg up to date. Ctrl-C saves and returns, having said how to go on.
seq2seq::TrainResult watch_training(const seq2seq::TrainSettings& settings, std::size_t samples);

}  // namespace heed::cli
