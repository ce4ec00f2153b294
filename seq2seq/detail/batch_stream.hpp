// The batch for each step of a run. It depends on the data, the settings and the step's number
// alone, so a resumed run needs to know nothing but that number.
#pragma once

#include <vector>

#include "seq2seq/detail/training_data.hpp"

namespace heed::seq2seq::detail {

class BatchStream {
 public:
  /// Both must outlive it.
  BatchStream(const TrainSettings& settings, const TrainingData& data);

  /// BPE dropout changes the lengths, and so the number of batches, by a little from one epoch to
  /// the next. Every epoch takes as many as the first, leaving out or repeating a few at random.
  Index steps_per_epoch() const { return steps_per_epoch_; }
  /// Steps and epochs are counted from 1.
  Index epoch_of(Index step) const { return (step - 1) / steps_per_epoch_ + 1; }

  text::Batch batch(Index step);

  /// The most tokens, padding included, on one side of a batch of the first epoch.
  Index largest_batch() const { return largest_batch_; }

 private:
  void plan_epoch(Index epoch);
  void apply_bpe_dropout(Index epoch);
  const PackedPairs& pairs() const;

  const TrainSettings& settings_;
  const TrainingData& data_;
  PackedPairs resampled_;  // this epoch's pairs, under BPE dropout
  std::vector<std::vector<Index>> plan_;
  Index epoch_ = 0;
  Index steps_per_epoch_ = 0;
  Index largest_batch_ = 0;
};

}  // namespace heed::seq2seq::detail
