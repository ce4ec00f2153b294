// log.jsonl in a run's folder: a JSON object a line, one for each validation.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tensor/tensor.hpp"

namespace heed::seq2seq {

struct LogRow {
  Index step = 0;
  Index epoch = 0;  ///< that of this step, from 1
  /// Nats a target token since the row before, with dropout and label smoothing.
  double loss = 0;
  /// Nats a target token on the validation pairs, with neither.
  std::optional<double> valid_loss = {};
  double lr = 0;            ///< at this step
  double seconds = 0;       ///< spent in training steps so far, without validating and saving
  double wall_seconds = 0;  ///< with them, and with reading the data
  double target_tokens_per_second = 0;  ///< in the training steps since the row before
};

/// The rows of the run in `folder`, which may still be training. Before the first there are none.
std::vector<LogRow> read_log(const std::filesystem::path& folder);

namespace detail {
/// Replaces the log, whole or not at all.
void write_log(const std::filesystem::path& folder, const std::vector<LogRow>& rows);
}  // namespace detail

}  // namespace heed::seq2seq
