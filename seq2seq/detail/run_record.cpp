#include "seq2seq/detail/run_record.hpp"

#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "seq2seq/detail/recipe.hpp"

namespace heed::seq2seq::detail {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int record_version = 1;
constexpr std::size_t max_record_bytes = 1 << 20;

/// The FNV-1a hash of the lines, each ended by a byte that UTF-8 never has.
std::string fingerprint(const std::vector<std::string>& lines) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto mix = [&](unsigned char byte) { hash = (hash ^ byte) * 0x100000001b3; };
  for (const std::string& line : lines) {
    for (const char byte : line) mix(byte);
    mix(0xff);
  }
  return fmt::format("{:016x}", hash);
}

/// Hands the file's JSON object to `read`, and names the file if a key is missing or mistyped.
template <class Read>
auto read_json(const fs::path& file, const Read& read) {
  const std::string text = base::read_file(file, max_record_bytes);
  try {
    return read(base::parse_json_object(text, file.string()));
  } catch (const json::exception& error) {
    throw Error("{} is not as heed wrote it: {}", file.string(), error.what());
  }
}

/// Such as "--lr was 0.003 and is now 0.001", for each of the chosen settings that has changed.
template <class Choose>
std::string changes(const RunRecord& record, const TrainSettings& settings, const Choose& choose) {
  std::vector<std::string> found;
  for (const Setting& setting : setting_table()) {
    const std::string was = setting.show(record.settings);
    const std::string is = setting.show(settings);
    if (!choose(setting) || was == is) continue;
    found.push_back(fmt::format("--{} was {} and is now {}", setting.name,
                                was.empty() ? "not given" : was, is.empty() ? "not given" : is));
  }
  return fmt::format("{}", fmt::join(found, "; "));
}

bool is_length(const Setting& setting) { return setting.question == Question::length; }

[[noreturn]] void refuse(const TrainSettings& settings, std::string_view change,
                         std::string_view remedy) {
  throw Error("cannot resume {}: {}. {}, or choose another --out for a new run",
              settings.out.string(), change, remedy);
}

}  // namespace

Fingerprints fingerprints(const TrainingData& data) {
  return {{"source", fingerprint(data.training.sources)},
          {"target", fingerprint(data.training.targets)},
          {"valid-source", fingerprint(data.validation.sources)},
          {"valid-target", fingerprint(data.validation.targets)},
          {"tokenizer", fingerprint({data.tokenizer.to_json()})}};
}

bool holds_run(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "run.json", ignored);
}

std::optional<RunRecord> read_record(const fs::path& folder) {
  if (!holds_run(folder)) return std::nullopt;
  const fs::path file = folder / "run.json";
  return read_json(file, [&](const json& record) {
    if (record.at("format_version") != record_version) {
      throw Error(
          "{} has format_version {:.20}, but this heed resumes only version {}; use the "
          "heed that began the run",
          file.string(), record.at("format_version").dump(), record_version);
    }
    const json& steps = record.at("total_steps");
    if (!steps.is_number_unsigned() || steps < 1 || steps > 1e15) {
      throw Error("{} is not as heed wrote it: total_steps is no count", file.string());
    }
    return RunRecord{.settings = from_recipe(record.at("settings"), file.string()).values,
                     .data = record.at("data").get<Fingerprints>(),
                     .total_steps = steps.get<Index>()};
  });
}

void write_record(const fs::path& folder, const RunRecord& record) {
  const json object = {{"format_version", record_version},
                       {"settings", to_recipe(record.settings)},
                       {"data", record.data},
                       {"total_steps", record.total_steps}};
  // A path need not be UTF-8, as JSON must.
  const std::string text = object.dump(2, ' ', false, json::error_handler_t::replace);
  base::write_file(folder / "run.json", text + "\n");
}

void check_same_settings(const RunRecord& record, const TrainSettings& settings) {
  const bool learnt = settings.tokenizer.empty() && record.settings.tokenizer.empty();
  const std::string changed = changes(record, settings, [&](const Setting& setting) {
    const bool is_file = std::holds_alternative<fs::path TrainSettings::*>(setting.member);
    return !is_file && !is_length(setting) && setting.name != "keep" &&
           (learnt || setting.name != "vocab-size");
  });
  if (!changed.empty()) refuse(settings, changed, "Give the settings as they were");
}

void check_same_data(const RunRecord& record, const TrainSettings& settings,
                     const Fingerprints& data) {
  const auto check = [&](const std::string& part, std::string_view what,
                         const std::vector<fs::path>& candidates) {
    if (record.data.contains(part) && record.data.at(part) == data.at(part)) return;
    std::string where;
    for (const fs::path& file : candidates) {
      if (where.empty() && !file.empty()) where = fmt::format(" ({})", file.string());
    }
    refuse(settings, fmt::format("{}{} has changed since the run began", what, where),
           "Give the data as it was");
  };
  const TrainSettings& s = settings;
  check("source", "the source text", {s.source, s.pairs});
  check("target", "the target text", {s.target, s.pairs});
  check("valid-source", "the validation source",
        {s.valid_source, s.valid_pairs, s.source, s.pairs});
  check("valid-target", "the validation target",
        {s.valid_target, s.valid_pairs, s.target, s.pairs});
  check("tokenizer", "the tokenizer", {s.tokenizer});
}

bool same_length(const RunRecord& record, const TrainSettings& settings) {
  return changes(record, settings, is_length).empty();
}

void check_new_length(const RunRecord& record, const TrainSettings& settings, Index total_steps,
                      Index steps_done) {
  const std::string changed = changes(record, settings, is_length);
  if (settings.minutes > 0) {
    refuse(settings,
           fmt::format("{}, but the run has settled on {} steps", changed, record.total_steps),
           "Give --steps for another length");
  }
  if (total_steps < steps_done) {
    refuse(settings, fmt::format("{}, but {} steps are done already", changed, steps_done),
           "Ask for at least that many");
  }
  if (settings.schedule == "linear" && total_steps != record.total_steps &&
      steps_done > settings.warmup) {
    refuse(settings,
           fmt::format("{}, but the linear schedule is already falling to zero at step {}", changed,
                       record.total_steps),
           "Give the length as it was");
  }
}

std::map<std::string, std::string> progress_file(const TimeSpent& time) {
  const json object = {{"seconds", time.seconds}, {"wall_seconds", time.wall_seconds}};
  return {{"progress.json", object.dump() + "\n"}};
}

TimeSpent read_progress(const fs::path& checkpoint) {
  return read_json(checkpoint / "progress.json", [](const json& time) {
    return TimeSpent{time.at("seconds").get<double>(), time.at("wall_seconds").get<double>()};
  });
}

}  // namespace heed::seq2seq::detail
