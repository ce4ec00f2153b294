// Each field of TrainSettings described once. The flags and their help, recipes, the range checks
// and what --resume compares all come from this table.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "nn/transformer.hpp"
#include "seq2seq/settings.hpp"

namespace heed::seq2seq::detail {

/// Settings that answer one question in different ways, as --pairs and --task do.
enum class Question { none, data, validation, tokens, length };

struct Setting {
  template <class... Value>
  using MemberOfAny = std::variant<Value TrainSettings::*...>;

  std::string name;
  MemberOfAny<bool, Index, std::uint64_t, std::optional<Index>, double, std::string,
              std::filesystem::path>
      member;
  std::string help;
  std::string placeholder = {};
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::string> choices = {};
  Question question = Question::none;
  int answer = 0;  ///< Two settings with the same answer go together, as --source and --target do.
  std::string section = {};  ///< The heading that the help starts here.

  /// The value as the flag would be given it; empty for one that is not set.
  std::string show(const TrainSettings& settings) const;
};

const std::vector<Setting>& setting_table();
std::vector<std::string> preset_names();

/// Refuses a value outside its range or choices. `label` names it, as in "--lr".
void check_value(const Setting& setting, const TrainSettings& settings, std::string_view label);
/// Refuses that, and settings that are missing or do not go together.
void check_settings(const TrainSettings& settings);

nn::TransformerConfig model_config(const TrainSettings& settings, Index vocab_size);

}  // namespace heed::seq2seq::detail
