// The folder of a training run. Apart from adding to the log, every change to it is one rename, so
// whenever the program is killed the folder is in a state that a resumed run can go on from.
#pragma once

#include <filesystem>
#include <optional>

#include "base/files.hpp"

namespace heed::training::detail {

class RunFolder {
 public:
  /// Creates the folder if need be, and locks it. One that another run is using is refused, as is
  /// one that holds anything but a run to resume.
  RunFolder(std::filesystem::path path, bool resume);
  /// Removes a folder that it created and that is still empty.
  ~RunFolder();

  /// The path to write to. It is an Error if the folder has been deleted, moved or replaced, since
  /// the path may then be another run's.
  const std::filesystem::path& path() const;
  /// From now on, a folder that has lost its record counts as deleted too.
  void expect_record() { has_record_ = true; }

 private:
  void check_contents(bool resume) const;

  std::filesystem::path path_;
  std::optional<base::FolderLock> lock_;
  bool created_ = false;
  bool has_record_ = false;
};

}  // namespace heed::training::detail
