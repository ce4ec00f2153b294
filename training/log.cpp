#include "training/log.hpp"

#include <limits>
#include <sstream>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "training/detail/log_file.hpp"

namespace heed::training {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_log_bytes = 1 << 30;
constexpr std::string_view metric_prefix = "valid_";

LogRow parse_row(const std::string& line, const std::string& origin) {
  const nlohmann::json row = base::parse_json_object(line, origin);
  const auto number = [&](const char* key) {
    if (!row.contains(key) || !row[key].is_number()) {
      throw Error("{} has no number for \"{}\"", origin, key);
    }
    return row[key].get<double>();
  };
  const auto count = [&](const char* key) {
    if (number(key) < 0 || number(key) > 1e15) throw Error("{}: \"{}\" is no count", origin, key);
    return static_cast<Index>(number(key));
  };
  std::map<std::string, double> metrics;
  for (const auto& [key, value] : row.items()) {
    if (!key.starts_with(metric_prefix) || key == "valid_loss" || !value.is_number()) continue;
    metrics[key.substr(metric_prefix.size())] = value.get<double>();
  }
  return {
      .step = count("step"),
      .epoch = count("epoch"),
      .loss = number("loss"),
      .valid_loss = row.contains("valid_loss") ? std::optional(number("valid_loss")) : std::nullopt,
      .lr = number("lr"),
      .seconds = number("seconds"),
      .wall_seconds = number("wall_seconds"),
      .target_tokens_per_second = number("target_tokens_per_second"),
      .metrics = metrics};
}

std::string format_row(const LogRow& row) {
  std::string text =
      fmt::format(R"({{"step": {}, "epoch": {}, "loss": {:.7g}, )", row.step, row.epoch, row.loss);
  if (row.valid_loss) text += fmt::format(R"("valid_loss": {:.7g}, )", *row.valid_loss);
  for (const auto& [name, value] : row.metrics) {
    text += fmt::format(R"("{}{}": {:.7g}, )", metric_prefix, name, value);
  }
  text += fmt::format(R"("lr": {:.7g}, "seconds": {:.4f}, "wall_seconds": {:.4f}, )", row.lr,
                      row.seconds, row.wall_seconds);
  return text +
         fmt::format("\"target_tokens_per_second\": {:.1f}}}\n", row.target_tokens_per_second);
}

}  // namespace

detail::RecoveredLog detail::recover_log(const fs::path& folder) {
  const fs::path file = folder / "log.jsonl";
  std::error_code ignored;
  if (fs::is_directory(folder, ignored) && !fs::exists(file, ignored)) return {};
  std::istringstream lines(base::read_file(file, max_log_bytes));
  RecoveredLog log;
  Index number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      log.rows.push_back(parse_row(line, fmt::format("{}, line {}", file.string(), number)));
    } catch (const Error& fault) {
      log.faults.emplace_back(fault.what());
      log.cut_short = lines.eof();
    }
  }
  return log;
}

std::vector<LogRow> read_log(const fs::path& folder) {
  detail::RecoveredLog log = detail::recover_log(folder);
  if (log.faults.size() > (log.cut_short ? 1U : 0U)) throw Error(log.faults.front());
  return std::move(log.rows);
}

void detail::write_log(const fs::path& folder, const std::vector<LogRow>& rows) {
  std::string text;
  for (const LogRow& row : rows) text += format_row(row);
  base::write_file(folder / "log.jsonl", text);
}

void detail::append_to_log(const fs::path& folder, const LogRow& row) {
  base::append_file(folder / "log.jsonl", format_row(row));
}

LogColumns log_columns(const std::vector<LogRow>& rows) {
  LogColumns columns;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto set = [&](const std::string& name, double value) {
      columns[name].resize(rows.size(), std::numeric_limits<double>::quiet_NaN());
      columns[name][i] = value;
    };
    set("step", rows[i].step);
    set("loss", rows[i].loss);
    set("lr", rows[i].lr);
    if (rows[i].valid_loss) set("valid_loss", *rows[i].valid_loss);
    for (const auto& [name, value] : rows[i].metrics) set(std::string(metric_prefix) + name, value);
  }
  return columns;
}

}  // namespace heed::training
