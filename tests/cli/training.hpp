// A training run so small that a test can afford many.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "tests/cli/program.hpp"

namespace heed::testing {

/// Flags by name. A value of "" is a flag that takes none, and "-" leaves the flag out.
using Flags = std::map<std::string, std::string>;

class Workshop : public TempFolder {
 public:
  Workshop() {
    std::string pairs;
    for (int n = 0; n < 60; ++n) pairs += fmt::format("number {}\tdie Nummer ist {}\n", n * n, n);
    write("pairs.tsv", pairs);
  }

  /// Ten steps with dropout on pairs.tsv, into the folder `out`, unless `flags` say otherwise.
  Arguments command(const std::string& out, Flags flags = {}) const {
    flags.insert({{"--out", *this / out},
                  {"--pairs", *this / "pairs.tsv"},
                  {"--vocab-size", "300"},
                  {"--d-model", "8"},
                  {"--heads", "2"},
                  {"--layers", "1"},
                  {"--d-ff", "16"},
                  {"--batch-tokens", "96"},
                  {"--warmup", "2"},
                  {"--steps", "10"},
                  {"--threads", "1"}});
    Arguments words{"train"};
    for (const auto& [name, value] : flags) {
      if (value == "-") continue;
      words.push_back(name);
      if (!value.empty()) words.push_back(value);
    }
    return words;
  }

  Outcome attempt(const std::string& out, const Flags& flags = {},
                  const RunOptions& options = {}) const {
    return run_heed(command(out, flags), options);
  }

  /// What a run that must succeed has told its user.
  std::string train(const std::string& out, const Flags& flags = {}) const {
    const Outcome outcome = attempt(out, flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.err;
  }

  bool same_weights(const std::string& a, const std::string& b) const {
    const std::string bytes = bytes_of(*this / a / "model.safetensors");
    return !bytes.empty() && bytes == bytes_of(*this / b / "model.safetensors");
  }

  /// The names in the run's checkpoints/, in order; without `hidden`, those that `ls` shows.
  std::vector<std::string> checkpoints(const std::string& out, bool hidden = true) const {
    std::vector<std::string> names;
    std::error_code none_yet;
    for (const auto& entry :
         std::filesystem::directory_iterator(*this / out / "checkpoints", none_yet)) {
      const std::string name = entry.path().filename();
      if (hidden || !name.starts_with('.')) names.push_back(name);
    }
    std::ranges::sort(names);
    return names;
  }
};

inline Flags operator+(Flags flags, const Flags& more) {
  for (const auto& [name, value] : more) flags[name] = value;
  return flags;
}

}  // namespace heed::testing
