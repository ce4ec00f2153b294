// What a run writes down so that it can be resumed: run.json, and progress.json in each checkpoint.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "seq2seq/detail/training_data.hpp"

namespace heed::seq2seq::detail {

/// A hash of each part of the data as it was read, by name: "source", "valid-target", "tokenizer".
/// So the files may move, or be saved in another encoding, but not say anything else.
using Fingerprints = std::map<std::string, std::string>;

Fingerprints fingerprints(const TrainingData& data);

struct RunRecord {
  TrainSettings settings;
  Fingerprints data;
  Index total_steps = 0;
};

bool holds_run(const std::filesystem::path& folder);
/// Nothing if the folder holds no run.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);
void write_record(const std::filesystem::path& folder, const RunRecord& record);

// These refuse, by name, whatever would have made the steps so far come out differently.
void check_same_settings(const RunRecord& record, const TrainSettings& settings);
void check_same_data(const RunRecord& record, const TrainSettings& settings,
                     const Fingerprints& data);
void check_new_length(const RunRecord& record, const TrainSettings& settings, Index total_steps,
                      Index steps_done);

/// Whether --epochs, --steps and --minutes are as recorded.
bool same_length(const RunRecord& record, const TrainSettings& settings);

/// The time that a run has taken, over all its sittings; see LogRow.
struct TimeSpent {
  double seconds = 0;
  double wall_seconds = 0;
};

/// As a file for a checkpoint: its name and its bytes.
std::map<std::string, std::string> progress_file(const TimeSpent& time);
TimeSpent read_progress(const std::filesystem::path& checkpoint);

}  // namespace heed::seq2seq::detail
