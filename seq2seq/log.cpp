#include "seq2seq/log.hpp"

#include <sstream>

#include "base/files.hpp"
#include "base/json.hpp"

namespace heed::seq2seq {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_log_bytes = 1 << 30;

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
  return {
      .step = count("step"),
      .epoch = count("epoch"),
      .loss = number("loss"),
      .valid_loss = row.contains("valid_loss") ? std::optional(number("valid_loss")) : std::nullopt,
      .lr = number("lr"),
      .seconds = number("seconds"),
      .wall_seconds = number("wall_seconds"),
      .target_tokens_per_second = number("target_tokens_per_second")};
}

}  // namespace

std::vector<LogRow> read_log(const fs::path& folder) {
  const fs::path file = folder / "log.jsonl";
  std::error_code ignored;
  if (fs::is_directory(folder, ignored) && !fs::exists(file, ignored)) return {};
  std::istringstream lines(base::read_file(file, max_log_bytes));
  std::vector<LogRow> rows;
  Index number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    rows.push_back(parse_row(line, fmt::format("{}, line {}", file.string(), number)));
  }
  return rows;
}

void detail::write_log(const fs::path& folder, const std::vector<LogRow>& rows) {
  std::string text;
  for (const LogRow& row : rows) {
    text += fmt::format(R"({{"step": {}, "epoch": {}, "loss": {:.7g}, )", row.step, row.epoch,
                        row.loss);
    if (row.valid_loss) text += fmt::format(R"("valid_loss": {:.7g}, )", *row.valid_loss);
    text += fmt::format(R"("lr": {:.7g}, "seconds": {:.4f}, "wall_seconds": {:.4f}, )", row.lr,
                        row.seconds, row.wall_seconds);
    text += fmt::format("\"target_tokens_per_second\": {:.1f}}}\n", row.target_tokens_per_second);
  }
  base::write_file(folder / "log.jsonl", text);
}

}  // namespace heed::seq2seq
