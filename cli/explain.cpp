// heed explain: a page that follows sentences through a model.
#include "cli/commands.hpp"
#include "cli/explain_page.hpp"
#include "cli/output.hpp"
#include "cli/shared_flags.hpp"
#include "viz/text.hpp"

namespace heed::cli {

int explain_command(CommandLine& line) {
  std::filesystem::path folder;
  std::vector<std::string> sentences;
  std::filesystem::path out;
  seq2seq::TranslateOptions options;
  line.description =
      "The page shows the tokens, the layers, every attention head with its arithmetic, the\n"
      "predictions, the beam search and the training curves. It is one file, and needs no network.";
  line.flags = {
      {"MODEL", &folder, "A model folder, as made by `heed train` or `heed demo`"},
      {"SENTENCE", &sentences, "One or more, each in quotes"},
      {"--out", &out, "The page to write; its name ends in .html", {.required = true}},
      {"--beam", &options.beam, "How many hypotheses to keep", {.least = 1, .most = 20}},
      alpha_flag(&options.alpha),
      max_length_flag(&options.max_length),
  };
  line.threads = true;
  line.examples = {
      "heed explain runs/reverse '3 1 4 1 5' --out page.html",
      "heed explain runs/en-de 'a dog runs .' 'two men are cooking .' --out page.html"};
  line.parse();
  // A browser goes by the name.
  if (out.extension() != ".html" && out.extension() != ".htm") {
    throw UsageError(
        fmt::format("--out must name a file that ends in .html, but is '{}'", out.string()));
  }

  write_explain_page(folder, sentences, out, options);
  print_line(viz::printable(out.string()));
  return exit_done;
}

}  // namespace heed::cli
