#include "seq2seq/detail/run_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.hpp"
#include "seq2seq/detail/run_record.hpp"

namespace heed::seq2seq::detail {
namespace {

namespace fs = std::filesystem;

std::string checkpoint_name(Index step) { return fmt::format("step-{:06}", step); }

/// None if there is no such folder.
std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  if (!fs::exists(folder)) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

/// What a file manager or a file system puts in an empty folder, and what a run leaves if it is
/// killed before it has written its record.
bool is_litter(const std::string& name) {
  return name == ".DS_Store" || name == "lost+found" || name == "run.json.partial" ||
         name == ".rehearsal" || name == "..rehearsal.partial";
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool resume) : path_(std::move(path)) {
  std::error_code failure;
  if (fs::exists(path_, failure) && !fs::is_directory(path_, failure)) {
    throw Error("{} is a file, but --out must name a folder", path_.string());
  }
  const bool created = fs::create_directories(path_, failure);
  if (failure) throw Error("cannot create {}: {}", path_.string(), failure.message());

  // The lock is on the folder itself, and the system drops it when the process ends in any way.
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ < 0) {
    throw Error("cannot open {}: {}", path_.string(), std::generic_category().message(errno));
  }
  try {
    // Any other failure is a file system without locks, which is no reason not to train.
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error("another run is using {}; wait for it to end, or choose another --out",
                  path_.string());
    }
    created_ = created;
    if (created) base::sync_folder(path_ / "..");
    check_contents(resume);
  } catch (...) {
    release();
    throw;
  }
}

RunFolder::~RunFolder() { release(); }

void RunFolder::release() {
  if (created_) rmdir(path_.c_str());  // which fails unless it is empty
  close(lock_);
}

void RunFolder::check_contents(bool resume) const {
  if (holds_run(path_)) {
    // Starting again from step 1 would overwrite a model whose checkpoints were removed for space.
    if (checkpoints().empty() && fs::exists(path_ / "model.safetensors")) {
      throw Error(
          "{} holds an earlier run's model, but no checkpoint to resume from; choose another --out",
          path_.string());
    }
    if (resume) return;
    throw Error("{} holds an earlier run; add --resume to go on with it, or choose another --out",
                path_.string());
  }
  const std::vector<std::string> names = names_in(path_);
  const auto other = std::ranges::find_if_not(names, is_litter);
  if (other == names.end()) return;
  throw Error("{} holds other files, such as {}{}; choose a new or empty folder for --out",
              path_.string(), *other, resume ? ", and no run to resume" : "");
}

fs::path RunFolder::checkpoint(Index step) const {
  return path_ / "checkpoints" / checkpoint_name(step);
}

fs::path RunFolder::scratch() const { return path_ / ".rehearsal"; }

std::vector<Index> RunFolder::checkpoints() const {
  std::vector<Index> steps;
  for (const std::string& name : names_in(path_ / "checkpoints")) {
    Index step = 0;
    std::from_chars(name.data() + name.find('-') + 1, name.data() + name.size(), step);
    if (step > 0 && name == checkpoint_name(step)) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

std::vector<Index> RunFolder::last_checkpoints(Index count, Index interval) const {
  std::vector<Index> steps = checkpoints();
  if (steps.empty()) return steps;
  const Index newest = steps.back();
  std::erase_if(steps, [&](Index step) { return step != newest && step % interval != 0; });
  steps.erase(steps.begin(), steps.end() - std::min(count, std::ssize(steps)));
  return steps;
}

void RunFolder::prune(Index count, Index interval) const {
  const fs::path folder = path_ / "checkpoints";
  for (const std::string& name : names_in(folder)) {
    if (name.starts_with(".step-") && name.ends_with(".partial")) fs::remove_all(folder / name);
  }
  const std::vector<Index> kept = last_checkpoints(count, interval);
  for (const Index step : checkpoints()) {
    if (std::ranges::binary_search(kept, step)) continue;
    // Renamed first, so that a half-removed checkpoint never passes for a whole one.
    const fs::path hidden = folder / fmt::format(".{}.partial", checkpoint_name(step));
    fs::rename(checkpoint(step), hidden);
    fs::remove_all(hidden);
  }
}

}  // namespace heed::seq2seq::detail
