#include "lm/train.hpp"

#include <utility>

#include "lm/detail/model_settings.hpp"
#include "lm/detail/task.hpp"
#include "lm/folder.hpp"

namespace heed::lm {

TrainResult train(TrainSettings settings, const training::Callbacks& callbacks) {
  check_settings(settings);
  // The record names the folder itself. A run that has saved its own model no longer needs it.
  std::filesystem::path& init = settings.run.init;
  if (!init.empty() && (detail::initial_model(settings) == init || is_language_model(init))) {
    init = find_model(init);
  }
  detail::LanguageModelTask task(settings);
  training::Result result = training::run(task, settings.run, callbacks);
  return {task.language_model(), std::move(result)};
}

}  // namespace heed::lm
