#include "seq2seq/detail/batch_stream.hpp"

#include <algorithm>
#include <utility>

namespace heed::seq2seq::detail {

BatchStream::BatchStream(const TrainSettings& settings, const TrainingData& data)
    : settings_(settings), data_(data) {
  plan_epoch(1);
  steps_per_epoch_ = std::ssize(plan_);
  for (const std::vector<Index>& chosen : plan_) {
    for (const Index position : chosen) {
      const Index longest =
          std::max(pairs().source_length(position), pairs().target_length(position));
      const Index tokens = std::ssize(chosen) * (longest + 1);
      largest_batch_ = std::max(largest_batch_, tokens);
    }
  }
}

text::Batch BatchStream::batch(Index step) {
  if (epoch_of(step) != epoch_) plan_epoch(epoch_of(step));
  return pairs().make_batch(plan_[(step - 1) % steps_per_epoch_ % std::ssize(plan_)]);
}

void BatchStream::plan_epoch(Index epoch) {
  if (settings_.bpe_dropout > 0) apply_bpe_dropout(epoch);
  Rng rng = rng_for(Purpose::batches, settings_).fork(epoch);
  plan_ = pairs().plan_batches(settings_.batch_tokens, rng);
  epoch_ = epoch;
}

void BatchStream::apply_bpe_dropout(Index epoch) {
  const Rng rng = rng_for(Purpose::bpe_dropout, settings_).fork(epoch);
  const auto encode = [&](const std::vector<std::string>& lines, Rng side_rng) {
    return data_.tokenizer.encode_lines(lines, settings_.bpe_dropout, side_rng);
  };
  resampled_ = {};
  std::vector<text::Ids> sources = encode(data_.training.sources(data_.tokenizer), rng.fork(0));
  std::vector<text::Ids> targets = encode(data_.training.targets(data_.tokenizer), rng.fork(1));
  const Index limit = token_limit(settings_);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    text::TokenPair pair = {std::move(sources[i]), std::move(targets[i])};
    if (std::max(std::ssize(pair.source), std::ssize(pair.target)) > limit) {
      pair = data_.training.tokens[i];
    }
    resampled_.push_back(pair.source, pair.target);
  }
}

const PackedPairs& BatchStream::pairs() const {
  return settings_.bpe_dropout > 0 ? resampled_ : data_.training.tokens;
}

}  // namespace heed::seq2seq::detail
