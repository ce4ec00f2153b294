// What a language model trains on: a running text, or conversations.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lm/model.hpp"
#include "text/batching.hpp"
#include "training/task.hpp"

namespace heed::lm::detail {

/// The target of a position that does not count in the loss.
inline constexpr int ignored_target = -100;

/// Rows of tokens, and at each position the token that should follow.
struct TokenBatch {
  Tensor ids;        ///< int32 [rows, length]
  Tensor targets;    ///< the same shape
  Index tokens = 0;  ///< how many targets count
};

/// Each row's `source` is its ids, and its `target` is as long. Short rows are padded at the end,
/// where the causal mask hides the padding from every real token.
TokenBatch make_token_batch(const std::vector<text::TokenPair>& rows);

class TrainingData {
 public:
  virtual ~TrainingData() = default;

  virtual Index batches_per_epoch() const = 0;
  /// The batch depends on its number alone, which runs on through all epochs.
  virtual TokenBatch batch(Index number) = 0;
  /// Rows × length, and the length, that no batch exceeds.
  virtual Index largest_batch() const = 0;
  virtual Index longest_row() const = 0;

  virtual bool has_validation() const = 0;
  /// The loss on the validation data, if there is any, and a sample of what the model writes.
  virtual training::Validation validate(const Model& model) const = 0;

  /// The description, the warnings and the fingerprints.
  const training::TaskInfo& info() const { return info_; }

 protected:
  training::TaskInfo info_;
};

/// Chooses `count` of `total` items, evenly spread, to hold out for validation. No seed decides
/// that, as runs that are compared must be measured on the same items.
struct HeldOut {
  Index total = 1;
  Index count = 0;

  bool contains(Index i) const {
    return ((i + 1) * count + total / 2) / total > (i * count + total / 2) / total;
  }
};

/// What --valid-size asks for, or else 1 in 20 and at most `most`. `items` names them in errors.
HeldOut hold_out(Index total, std::optional<Index> valid_size, Index most, std::string_view items);

/// About the characters of `origin` that the tokenizer cannot encode.
std::string unknown_character_warning(const std::vector<std::string>& characters,
                                      std::string_view origin);

/// What the model writes after `prompt`: a few lines' worth, drawn in the same way every time.
std::string sample_continuation(const Model& model, const text::Ids& prompt, double temperature);

/// Adds the first few lines of a text to the samples, under a label.
void add_sample(std::string_view label, std::string_view text, training::Validation& validation);

}  // namespace heed::lm::detail
