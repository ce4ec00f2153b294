// Conversations as training data: the model reads all of one, and learns the assistant's turns.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "lm/detail/training_data.hpp"
#include "lm/settings.hpp"

namespace heed::lm::detail {

struct Conversations {
  std::vector<text::TokenPair> rows;   ///< as make_token_batch takes them
  std::vector<std::string> questions;  ///< what the assistant's first turn in each row answers
};

class ChatData final : public TrainingData {
 public:
  /// The model gives the tokenizer and the chat template. `order` decides each epoch's batches.
  ChatData(const TrainSettings& settings, const Model& model, Index context, Rng order);

  Index batches_per_epoch() const override { return std::ssize(plan_); }
  TokenBatch batch(Index number) override;
  Index largest_batch() const override { return std::max(batch_tokens_, longest_); }
  Index longest_row() const override { return longest_; }
  bool has_validation() const override { return !validation_.rows.empty(); }
  training::Validation validate(const Model& model) const override;

 private:
  Conversations read(const std::filesystem::path& file, const std::string& encoding,
                     const Model& model);
  void describe(const TrainSettings& settings);
  void plan_epoch(Index epoch);

  Conversations training_;
  Conversations validation_;
  Index context_;
  Index batch_tokens_;
  Index longest_ = 0;
  Rng order_;
  Index epoch_ = 0;
  std::vector<std::vector<Index>> plan_;
};

}  // namespace heed::lm::detail
