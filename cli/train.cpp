// heed train: from sentences and their translations to a model.
#include <optional>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/train_watch.hpp"
#include "seq2seq/detail/recipe.hpp"
#include "seq2seq/detail/run_record.hpp"

namespace heed::cli {
namespace {

using seq2seq::TrainSettings;
using seq2seq::detail::Choices;
using seq2seq::detail::Setting;
using seq2seq::detail::setting_table;

struct Request {
  Choices flags;
  std::filesystem::path recipe;
  bool resume = false;
};

Flag flag_for(const Setting& setting, TrainSettings& values) {
  return {"--" + setting.name,
          std::visit([&](auto field) { return Flag::Target(&(values.*field)); }, setting.member),
          setting.help,
          {.least = setting.least,
           .most = setting.most,
           .choices = setting.choices,
           .placeholder = setting.placeholder,
           .hide_default = true,
           .section = setting.section}};
}

Request read_request(CommandLine& line) {
  Request request;
  line.flags = {{"--preset",
                 &request.flags.preset,
                 "Sizes and defaults (default: toy for --task, else tiny)",
                 {.choices = seq2seq::detail::preset_names()}},
                {"--config", &request.recipe, "A recipe: JSON whose keys are these flags' names"},
                {"--resume", &request.resume, "Go on with the run in --out"}};
  for (const Setting& setting : setting_table()) {
    line.flags.push_back(flag_for(setting, request.flags.values));
  }
  line.description =
      "Give the data, and a folder for the result. Flags override --config, which overrides the\n"
      "preset. Ctrl-C saves and stops, and --resume goes on to the very same weights.";
  line.threads = true;
  line.examples = {"heed train --task reverse --out runs/reverse",
                   "heed train --source train.en --target train.de --minutes 10 --out runs/en-de",
                   "heed train --pairs cmn.txt --columns 2,1 --average 5 --out runs/zh-en",
                   "heed train --resume --out runs/zh-en"};
  line.parse();
  for (const Setting& setting : setting_table()) {
    if (line.given.contains("--" + setting.name)) request.flags.given.insert(setting.name);
  }
  return request;
}

/// Runs a check whose failure is the command line's fault.
template <class Check>
auto as_usage(const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

TrainSettings settings_for(const Request& request) {
  std::vector<Choices> layers{request.flags};
  if (!request.recipe.empty()) {
    layers.insert(layers.begin(), seq2seq::detail::read_choices(request.recipe));
  }
  TrainSettings settings = as_usage([&] { return seq2seq::detail::resolve(layers); });
  if (request.resume && !settings.out.empty()) {
    if (const auto record = seq2seq::detail::read_record(settings.out)) {
      settings = seq2seq::detail::resolve(layers, record->settings);
    } else if (settings.task.empty() && settings.source.empty() && settings.pairs.empty()) {
      throw Error("{} holds no run to resume; check --out, or give the data to start one",
                  settings.out.string());
    }
  }
  settings.resume = request.resume;
  as_usage([&] { seq2seq::detail::check_settings(settings); });
  return settings;
}

}  // namespace

int train_command(CommandLine& line) {
  const TrainSettings settings = settings_for(read_request(line));
  const seq2seq::TrainResult result = watch_training(settings, 3);
  if (!result.finished) return exit_interrupted;

  const std::string mean = result.averaged.empty() ? ""
                                                   : fmt::format(", the mean of steps {}",
                                                                 fmt::join(result.averaged, ", "));
  report(fmt::format("saved the model in {}{}. To use it:\n  heed translate {} < sentences.txt",
                     settings.out.string(), mean, shell_word(settings.out.string())));
  return exit_done;
}

}  // namespace heed::cli
