#include "training/detail/run_folder.hpp"

#include <set>
#include <string>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "training/detail/checkpoints.hpp"
#include "training/detail/record_file.hpp"

namespace heed::training::detail {

namespace fs = std::filesystem;

RunFolder::RunFolder(fs::path path, bool resume) : path_(std::move(path)) {
  std::error_code failure;
  if (fs::exists(path_, failure) && !fs::is_directory(path_, failure)) {
    throw Error("{} is a file, but --out must name a folder", path_.string());
  }
  created_ = fs::create_directories(path_, failure);
  if (failure) throw Error("cannot create {}: {}", path_.string(), failure.message());
  if (!lock_.emplace(path_).try_lock()) {
    throw Error("another run is using {}; wait for it to end, or choose another --out",
                path_.string());
  }
  if (created_) base::sync_folder(path_ / "..");
  check_contents(resume);
}

RunFolder::~RunFolder() {
  std::error_code not_empty;
  if (created_ && lock_->is_in_place()) fs::remove(path_, not_empty);
}

const fs::path& RunFolder::path() const {
  if (lock_->is_in_place() && (!has_record_ || holds_run(path_))) return path_;
  throw Error(
      "{} was deleted, moved or replaced while this run was using it, so the run has stopped and "
      "writes nothing more there. If it was moved, --resume goes on in its new place",
      path_.string());
}

void RunFolder::check_contents(bool resume) const {
  if (holds_run(path_)) {
    // Starting again from step 1 would overwrite a model whose checkpoints were removed for space.
    if (checkpoint_steps(path_).empty() && fs::exists(path_ / "model.safetensors")) {
      throw Error(
          "{} holds an earlier run's model, but no checkpoint to resume from; choose another --out",
          path_.string());
    }
    if (resume) return;
    throw Error("{} holds an earlier run; add --resume to go on with it, or choose another --out",
                path_.string());
  }
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) names.insert(entry.path().filename());
  // What a file manager or a file system puts in an empty folder, and what a run leaves if it is
  // killed before it has written its record.
  for (const char* harmless :
       {".DS_Store", "lost+found", "run.json.partial", ".rehearsal", "..rehearsal.partial"}) {
    names.erase(harmless);
  }
  if (names.empty()) return;
  throw Error("{} holds other files, such as {}{}; choose a new or empty folder for --out",
              path_.string(), *names.begin(), resume ? ", and no run to resume" : "");
}

}  // namespace heed::training::detail
