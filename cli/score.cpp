// heed score: how likely the model finds each given translation.
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "seq2seq/translator.hpp"
#include "text/corpus.hpp"

namespace heed::cli {

int score_command(CommandLine& line) {
  std::filesystem::path folder;
  std::filesystem::path source;
  std::filesystem::path target;
  line.description =
      "Writes log P(target | source) for each pair of lines: the natural logarithm, summed over "
      "the\n"
      "target's tokens and its <eos>. The nearer to 0, the likelier.";
  line.flags = {
      {"MODEL", &folder, "A model folder, as made by `heed train`"},
      {"--source", &source, "Sentences, one a line", {.required = true}},
      {"--target", &target, "Their translations, on the same lines", {.required = true}},
  };
  line.threads = true;
  line.examples = {"heed score runs/en-de --source val.en --target val.de"};
  line.parse();

  const seq2seq::Translator translator(folder);
  const auto encode = [&](const std::string& text, const std::filesystem::path& file,
                          Index number) {
    try {
      return translator.encode(text);
    } catch (const Error& error) {
      throw Error("{}, line {}: {}", file.string(), number, error.what());
    }
  };
  std::vector<text::TokenPair> pairs;
  for (const auto& pair : text::read_aligned(source, target, {.keep_empty = true}).pairs) {
    pairs.push_back(
        {encode(pair.source, source, pair.line), encode(pair.target, target, pair.line)});
  }
  for (const double score : translator.score_batch(pairs)) print_line(fmt::format("{:.6f}", score));
  return exit_done;
}

}  // namespace heed::cli
