// The folder of a training run. Every change to it is one rename, so whenever the program is killed
// the folder is in a state that a resumed run can go on from.
#pragma once

#include <filesystem>
#include <vector>

#include "tensor/tensor.hpp"

namespace heed::seq2seq::detail {

class RunFolder {
 public:
  /// Creates the folder if need be, and locks it. One that another run is using is refused, as is
  /// one that holds anything but a run to resume.
  RunFolder(std::filesystem::path path, bool resume);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  /// Removes a folder that it created and that is still empty.
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path checkpoint(Index step) const;
  /// Where --minutes times a save.
  std::filesystem::path scratch() const;

  /// The steps that have a checkpoint, oldest first.
  std::vector<Index> checkpoints() const;

  /// The newest checkpoint and those at multiples of `interval`, at most `count` in all. The rest
  /// were saved on Ctrl-C, and an unbroken run would not have them.
  std::vector<Index> last_checkpoints(Index count, Index interval) const;

  /// Removes all checkpoints but the last `count`, and whatever a killed save has left.
  void prune(Index count, Index interval) const;

 private:
  void check_contents(bool resume) const;
  void release();

  std::filesystem::path path_;
  int lock_ = -1;
  bool created_ = false;
};

}  // namespace heed::seq2seq::detail
