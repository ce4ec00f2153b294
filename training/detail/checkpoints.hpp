// Which checkpoints a run has, and which of them it keeps.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "training/detail/record_file.hpp"
#include "training/detail/run_folder.hpp"
#include "training/settings.hpp"

namespace heed::training::detail {

/// The steps that have a checkpoint in the run's folder.
std::set<Index> checkpoint_steps(const std::filesystem::path& run);

/// A checkpoint is regular if its step is a multiple of `interval`. The others were saved on Ctrl-C
/// or at the end, and count only while they are the newest: an unbroken run would not have them.
class Checkpoints {
 public:
  /// The folder and the settings must outlive it.
  Checkpoints(const RunFolder& folder, const Settings& settings, Index interval);

  std::filesystem::path path(Index step) const;
  /// 0 if there is none.
  Index newest() const { return steps_.empty() ? 0 : *steps_.rbegin(); }

  /// Takes note of a checkpoint that has just been saved, and removes those no longer needed.
  void add(Index step, const std::optional<Score>& score);
  /// Removes those no longer needed, and whatever a killed save has left.
  void tidy();

  /// Those that the final model is to be made from: the best, or the last few.
  std::vector<Index> for_final_model() const;
  /// Those that it was made from, or none if the run had not finished. heed 1.0 did not record
  /// that.
  std::vector<Index> guess_final_model(Index total_steps) const;

 private:
  void note_score(Index step, const std::optional<Score>& score);
  void prune();
  void remove(Index step);

  const RunFolder& folder_;
  const Settings& settings_;
  Index interval_;
  std::set<Index> steps_;  // kept here, since listing the folder at each save would be quadratic
  Index best_ = 0;         // of the regular ones, with --keep-best
  std::optional<Score> best_score_;
};

}  // namespace heed::training::detail
