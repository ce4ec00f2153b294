// A model with all that trains and measures it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "optim/adam.hpp"
#include "seq2seq/detail/training_data.hpp"

namespace heed::seq2seq::detail {

class Learner {
 public:
  /// A model with its first weights. The settings and the data must outlive it.
  Learner(const TrainSettings& settings, const TrainingData& data, optim::Schedule schedule);

  const Model& model() const { return model_; }
  optim::Trainer& trainer() { return trainer_; }

  optim::StepResult step(const text::Batch& batch);

  /// The unsmoothed loss a token on the validation pairs, if there are any. Weights that give a
  /// loss which is not finite, on those or else on a few training pairs, are an Error.
  std::optional<double> validate() const;
  /// Refuses such weights at less cost, by the few training pairs alone.
  void check_weights() const;
  /// A few translations, of validation sentences if there are any.
  std::vector<Sample> samples() const;

  /// A checkpoint that is also a model folder.
  void save(const std::filesystem::path& folder, std::map<std::string, std::string> files) const;

 private:
  double finite_loss(const std::vector<text::TokenPair>& pairs) const;
  double mean_loss(const std::vector<text::TokenPair>& pairs) const;

  const TrainSettings& settings_;
  const TrainingData& data_;
  Model model_;
  optim::AdamW adam_;
  optim::Trainer trainer_;
};

/// Refuses a model that cannot be trained in the memory at hand, on batches that have
/// `batch_tokens` on each side.
void require_training_memory(const nn::TransformerConfig& config, Index batch_tokens);

}  // namespace heed::seq2seq::detail
