// heed train: from sentences and their translations to a model.
#include "seq2seq/train.hpp"

#include <algorithm>
#include <optional>

#include "cli/commands.hpp"
#include "cli/destination.hpp"
#include "cli/output.hpp"
#include "cli/train_display.hpp"

namespace heed::cli {
namespace {

using seq2seq::TrainSettings;

struct Request {
  training::Recipe flags;  // those that were given
  std::filesystem::path recipe;
  bool resume = false;
};

Flag flag_for(const training::Setting& setting) {
  return {"--" + setting.name,
          std::visit([](auto* field) { return Flag::Target(field); }, setting.field),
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
  std::string preset;
  TrainSettings translation;
  training::Settings run;
  training::SettingTable table = training::setting_table(run, seq2seq::setting_table(translation));
  table.insert(table.begin(), {.name = "preset",
                               .field = &preset,
                               .help = "Sizes and defaults (default: toy for --task, else tiny)",
                               .choices = seq2seq::preset_names()});
  line.flags = {{"--config", &request.recipe, "A recipe: JSON whose keys are these flags' names"},
                {"--resume", &request.resume, "Go on with the run in --out"}};
  for (const training::Setting& setting : table) line.flags.push_back(flag_for(setting));
  line.description =
      "Give the data, and a folder for the result. Flags override --config, which overrides the\n"
      "preset. Ctrl-C saves and stops, and --resume goes on to the very same weights.";
  line.threads = true;
  line.examples = {"heed train --task reverse --out runs/reverse",
                   "heed train --source train.en --target train.de --minutes 10 --out runs/en-de",
                   "heed train --pairs cmn.txt --columns 2,1 --average 5 --out runs/zh-en",
                   "heed train --init runs/zh-en --pairs more.tsv --lr 5e-4 --out runs/tuned",
                   "heed train --resume --out runs/zh-en"};
  line.parse();
  for (const training::Setting& setting : table) {
    if (!line.given.contains("--" + setting.name) || setting.value() == training::Value()) continue;
    request.flags.values[setting.name] = setting.value();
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

/// `given` is what the recipes would mean for a new run.
TrainSettings resumed_settings(const std::vector<training::Recipe>& recipes,
                               const TrainSettings& given) {
  const std::optional<training::Record> record = training::read_record(given.out);
  if (!record && given.task.empty() && given.source.empty() && given.pairs.empty()) {
    throw Error("{} holds no run to resume; check --out, or give the data to start one",
                given.out.string());
  }
  if (!record) return given;
  if (!record->task.empty() && record->task != "translation") {
    throw Error("{} is the run of another program's task, so only that program can resume it",
                given.out.string());
  }
  TrainSettings settings = seq2seq::resolve_settings(recipes, record);
  const auto names_preset = [](const auto& recipe) { return recipe.values.contains("preset"); };
  if (std::ranges::any_of(recipes, names_preset) && settings != given) {
    warn("a preset is passed over on resuming; the run keeps the settings that it recorded");
  }
  return settings;
}

TrainSettings settings_for(const Request& request) {
  std::vector<training::Recipe> recipes{request.flags};
  if (!request.recipe.empty()) {
    recipes.insert(recipes.begin(), training::load_recipe(request.recipe));
    seq2seq::resolve_settings({recipes.front()});  // a fault in the file is not bad usage
  }
  TrainSettings settings = as_usage([&] { return seq2seq::resolve_settings(recipes); });
  settings.resume = request.resume;
  if (request.resume && !settings.out.empty()) settings = resumed_settings(recipes, settings);
  as_usage([&] { seq2seq::check_settings(settings); });
  return settings;
}

}  // namespace

int train_command(CommandLine& line) {
  const TrainSettings settings = settings_for(read_request(line));
  check_destination(settings.out, Output::run);
  const seq2seq::TrainResult result =
      seq2seq::train(settings, {.display = training::terminal(display_options(settings.out))});
  if (!result.finished) return exit_interrupted;

  std::string origin;
  if (result.best) origin = fmt::format(", from step {}, which validated best", *result.best);
  if (!result.averaged.empty()) {
    origin = fmt::format(", the mean of steps {}", fmt::join(result.averaged, ", "));
  }
  report(fmt::format("the model is in {}{}. To use it:\n  heed translate {} < sentences.txt",
                     settings.out.string(), origin, shell_word(settings.out.string())));
  return exit_done;
}

}  // namespace heed::cli
