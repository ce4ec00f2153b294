#include "training/detail/checkpoints.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <limits>
#include <string>

#include "base/error.hpp"

namespace heed::training::detail {
namespace {

namespace fs = std::filesystem;

std::string checkpoint_name(Index step) { return fmt::format("step-{:06}", step); }

std::vector<std::string> checkpoint_names(const fs::path& run) {
  std::vector<std::string> names;
  if (!fs::exists(run / "checkpoints")) return names;
  for (const auto& entry : fs::directory_iterator(run / "checkpoints")) {
    names.push_back(entry.path().filename());
  }
  return names;
}

}  // namespace

std::set<Index> checkpoint_steps(const fs::path& run) {
  std::set<Index> steps;
  for (const std::string& name : checkpoint_names(run)) {
    Index step = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), step);
    if (step > 0 && name == checkpoint_name(step)) steps.insert(step);
  }
  return steps;
}

Checkpoints::Checkpoints(const RunFolder& folder, const Settings& settings, Index interval)
    : folder_(folder),
      settings_(settings),
      interval_(interval),
      steps_(checkpoint_steps(folder.path())) {
  if (!settings.keep_best) return;
  for (const Index step : steps_) note_score(step, read_progress(path(step)).score);
}

fs::path Checkpoints::path(Index step) const {
  return folder_.path() / "checkpoints" / checkpoint_name(step);
}

void Checkpoints::note_score(Index step, const std::optional<Score>& score) {
  if (!settings_.keep_best || step % interval_ != 0 || score <= best_score_) return;
  best_ = step;
  best_score_ = score;
}

void Checkpoints::add(Index step, const std::optional<Score>& score) {
  if (newest() % interval_ != 0) remove(newest());
  steps_.insert(step);
  note_score(step, score);
  prune();
}

void Checkpoints::tidy() {
  for (const std::string& name : checkpoint_names(folder_.path())) {
    if (!name.starts_with(".step-") || !name.ends_with(".partial")) continue;
    fs::remove_all(folder_.path() / "checkpoints" / name);
  }
  for (const Index step : std::set(steps_)) {
    if (step != newest() && step % interval_ != 0) remove(step);
  }
  prune();
}

void Checkpoints::prune() {
  const Index extra = std::ssize(steps_) - std::max(settings_.keep, settings_.average);
  if (extra <= 0) return;
  for (const Index step : std::vector(steps_.begin(), std::next(steps_.begin(), extra))) {
    if (step != best_) remove(step);
  }
}

/// It is renamed first, so that a half-removed checkpoint never passes for a whole one.
void Checkpoints::remove(Index step) {
  const fs::path checkpoint = path(step);
  const fs::path hidden =
      checkpoint.parent_path() / fmt::format(".{}.partial", checkpoint_name(step));
  if (fs::exists(checkpoint)) fs::rename(checkpoint, hidden);
  fs::remove_all(hidden);
  steps_.erase(step);
}

std::vector<Index> Checkpoints::for_final_model() const {
  if (best_ > 0 && fs::exists(path(best_)) && read_progress(path(newest())).score <= best_score_) {
    return {best_};
  }
  const Index count = std::min<Index>(settings_.average, std::ssize(steps_));
  std::vector<Index> last(std::prev(steps_.end(), count), steps_.end());
  std::erase_if(last, [&](Index step) { return step != newest() && !fs::exists(path(step)); });
  return last;
}

/// Until a run finishes, its model is a copy of a checkpoint before the last. A model that is not a
/// mean can safely be made again.
std::vector<Index> Checkpoints::guess_final_model(Index total_steps) const {
  if (settings_.average == 1 || newest() != total_steps) return {};
  const auto weights = [](const fs::path& folder) {
    return base::read_file(folder / "model.safetensors", std::numeric_limits<std::size_t>::max());
  };
  const std::string model = weights(folder_.path());
  if (std::ranges::any_of(steps_, [&](Index step) { return weights(path(step)) == model; }))
    return {};
  std::vector<Index> steps{total_steps};
  for (Index step = (total_steps - 1) / interval_ * interval_;
       step > 0 && std::ssize(steps) < settings_.average; step -= interval_) {
    steps.insert(steps.begin(), step);
  }
  return steps;
}

}  // namespace heed::training::detail
