// heed evaluate: BLEU, chrF and exact match against reference translations.
#include <algorithm>
#include <map>
#include <utility>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "text/lines.hpp"
#include "text/metrics.hpp"

namespace heed::cli {
namespace {

/// Editors leave blank lines at the end of a file. Those beyond `count` pair with nothing.
void drop_surplus_blanks(std::vector<std::string>& lines, std::size_t count) {
  const auto is_blank = [](const std::string& line) { return line.empty(); };
  if (lines.size() > count && std::all_of(lines.begin() + count, lines.end(), is_blank)) {
    lines.resize(count);
  }
}

}  // namespace

int evaluate_command(CommandLine& line) {
  const std::map<std::string, text::BleuTokenizer> tokenizers = {
      {"13a", text::BleuTokenizer::v13a},
      {"zh", text::BleuTokenizer::zh},
      {"none", text::BleuTokenizer::none}};
  std::filesystem::path reference;
  std::string tokenize = "13a";
  bool json = false;
  line.description =
      "Compares each line of standard input with the same line of REFERENCE. Scores run from 0 to\n"
      "100, and BLEU and chrF equal sacreBLEU's. Use --tokenize zh for Chinese, and none for text\n"
      "that is tokenised already.";
  line.flags = {
      {"REFERENCE", &reference, "The right translations, one a line"},
      {"--tokenize", &tokenize, "How BLEU finds words", {.choices = {"13a", "zh", "none"}}},
      {"--json", &json, "Write one JSON object, with the keys bleu, chrf and exact"},
  };
  line.examples = {"heed translate runs/en-de < test.en | heed evaluate test.de"};
  line.parse();

  std::vector<std::string> references = text::read_lines(reference);
  if (std::ranges::all_of(references, &std::string::empty)) {
    throw Error("{} is empty; there is nothing to compare with", reference.string());
  }
  std::vector<std::string> hypotheses;
  text::LineReader reader;
  while (std::optional<text::Line> next = reader.next()) {
    if (!next->problem.empty()) throw Error(next->problem);
    hypotheses.push_back(std::move(next->text));
  }
  drop_surplus_blanks(hypotheses, references.size());
  drop_surplus_blanks(references, hypotheses.size());
  if (hypotheses.size() != references.size()) {
    throw Error(
        "standard input has {} lines but {} has {}; each translation needs its reference on the "
        "same line",
        hypotheses.size(), reference.string(), references.size());
  }

  const double bleu = text::bleu(hypotheses, references, tokenizers.at(tokenize));
  const double chrf = text::chrf(hypotheses, references);
  const double exact = text::exact_match(hypotheses, references);
  print_line(
      json
          ? fmt::format(R"({{"bleu": {:.4f}, "chrf": {:.4f}, "exact": {:.4f}}})", bleu, chrf, exact)
          : fmt::format("BLEU   {:6.2f}\nchrF   {:6.2f}\nexact  {:6.2f}", bleu, chrf, exact));
  return exit_done;
}

}  // namespace heed::cli
