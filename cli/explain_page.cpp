#include "cli/explain_page.hpp"

#include "cli/destination.hpp"
#include "cli/output.hpp"
#include "cli/sentence_warnings.hpp"
#include "seq2seq/explain.hpp"
#include "seq2seq/log.hpp"
#include "viz/explorer.hpp"
#include "viz/figure.hpp"
#include "viz/learning_curves.hpp"

namespace heed::cli {
namespace {

constexpr std::size_t max_sentences = 50;

/// A damaged log costs the page its curves, and nothing else.
std::string curves_of(const std::filesystem::path& folder) {
  try {
    const std::vector<seq2seq::LogRow> rows = seq2seq::read_log(folder);
    return rows.empty() ? "" : viz::learning_curves(training::log_columns(rows));
  } catch (const Error& error) {
    warn(fmt::format("the page has no training curves: {}", error.what()));
    return {};
  }
}

/// The last part of the folder's path, so that a page handed in tells nothing of where it was made.
std::string name_of(const std::filesystem::path& folder) {
  const auto path = std::filesystem::absolute(folder).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

}  // namespace

void write_explain_page(const std::filesystem::path& folder,
                        const std::vector<std::string>& sentences, const std::filesystem::path& out,
                        const seq2seq::TranslateOptions& options) {
  if (sentences.empty() || sentences.size() > max_sentences) {
    throw Error("a page holds 1 to {} sentences, but {} were given", max_sentences,
                sentences.size());
  }
  check_destination(out, Output::page);
  const seq2seq::Translator translator(folder);
  const nn::Transformer& model = translator.model().transformer;
  viz::Explorer explorer(name_of(folder), model.named_parameters(),
                         seq2seq::explorer_json(model.config(), options));
  SentenceWarnings warnings(translator);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    const std::string place = fmt::format("sentence {}", i + 1);
    try {
      const seq2seq::Explanation explanation = seq2seq::explain(translator, sentences[i], options);
      explorer.add(explanation.trace.entries(), seq2seq::explorer_json(translator, explanation));
      warnings.check_input(place, explanation.source);
      warnings.check_output(place, explanation.search.hypotheses.front());
    } catch (const Error& error) {
      if (sentences.size() == 1) throw;
      throw Error("{}: {}", place, error.what());
    }
  }
  viz::save(out, explorer.page(curves_of(folder)));
}

}  // namespace heed::cli
