// Writing log.jsonl, and saving what can be saved of a damaged one.
#pragma once

#include "training/log.hpp"

namespace heed::training::detail {

/// Replaces the log, whole or not at all.
void write_log(const std::filesystem::path& folder, const std::vector<LogRow>& rows);
void append_to_log(const std::filesystem::path& folder, const LogRow& row);

struct RecoveredLog {
  std::vector<LogRow> rows;
  std::vector<std::string> faults;  ///< one for each line that is not a row
  bool cut_short = false;           ///< the last of those is a last line without its line break
};
RecoveredLog recover_log(const std::filesystem::path& folder);

}  // namespace heed::training::detail
