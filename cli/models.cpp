#include "cli/models.hpp"

#include <string>
#include <vector>

#include "cli/output.hpp"
#include "lm/folder.hpp"
#include "tensor/error.hpp"
#include "viz/text.hpp"

namespace heed::cli {

std::filesystem::path resolve_model(const std::filesystem::path& name_or_folder) {
  return lm::is_language_model(name_or_folder) ? lm::find_model(name_or_folder) : name_or_folder;
}

bool warn_of_unknown_characters(const text::GptTokenizer& tokenizer, std::string_view text,
                                std::string_view place) {
  std::vector<std::string> unknown = tokenizer.unknown_characters(text);
  if (unknown.empty()) return false;
  if (unknown.size() > 10) {
    unknown.resize(10);
    unknown.emplace_back("…");
  }
  warn(
      fmt::format("{} has characters that the model's tokenizer lacks, so it does not see them: {}",
                  place, viz::printable(fmt::format("{}", fmt::join(unknown, " ")))));
  return true;
}

}  // namespace heed::cli
