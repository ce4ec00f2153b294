// The JSON made here is described, field by field, in viz/explorer/data.d.ts.
#include "cli/explain_page.hpp"

#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "cli/train_report.hpp"
#include "seq2seq/explain.hpp"
#include "seq2seq/log.hpp"
#include "tensor/indexing.hpp"
#include "tensor/views.hpp"
#include "viz/detail/explorer.hpp"
#include "viz/figure.hpp"
#include "viz/text.hpp"

namespace heed::cli {
namespace {

using nlohmann::json;
using seq2seq::Explanation;

constexpr std::size_t max_sentences = 50;
constexpr Index max_heads = 1024;  // in all attentions together; each has a picture
constexpr double max_page_bytes = 40e6;
constexpr Index candidates_shown = 10;

json config_json(const nn::TransformerConfig& config) {
  const auto norm = config.norm == nn::Norm::pre ? "pre" : "post";
  return {{"vocab_size", config.vocab_size},
          {"d_model", config.d_model},
          {"heads", config.heads},
          {"d_ff", config.d_ff},
          {"encoder_layers", config.encoder_layers},
          {"decoder_layers", config.decoder_layers},
          {"norm", config.norm == nn::Norm::none ? "none" : norm},
          {"scale_attention", config.scale_attention},
          {"residuals", config.residuals},
          {"causal_mask", config.causal_mask},
          {"positions", config.positions != nn::Positions::none}};
}

/// The names and shapes of variables, without the first `skipped` axes.
json shapes_json(const NamedVariables& variables, int skipped) {
  json shapes = json::array();
  for (const auto& [name, variable] : variables) {
    const Shape& shape = variable.value().shape();
    shapes.push_back({{"name", name}, {"shape", Shape(shape.begin() + skipped, shape.end())}});
  }
  return shapes;
}

/// Gathers the sentences of a page, and the tokens that they mention.
class Page {
 public:
  explicit Page(const seq2seq::Translator& translator) : translator_(translator) {}

  void add(const Explanation& explanation) {
    json& sentence = sentences.emplace_back(json::object());
    sentence["attention"] = attention(explanation.trace);
    sentence["text"] = viz::printable(explanation.sentence);
    sentence["characters"] = tokens(explanation.merges.characters);
    sentence["merges"] = merges(explanation.merges);
    sentence["source"] = tokens(explanation.source);
    sentence["target"] = tokens(explanation.target_in);
    sentence["traced"] = shapes_json(explanation.trace.entries(), 1);
    sentence["predictions"] = predictions(explanation);
    sentence["tree"] = tree(explanation.search);
    for (const auto& one : explanation.search.hypotheses) {
      sentence["hypotheses"].push_back(hypothesis(one));
    }
    sentence["greedy"] = hypothesis(explanation.greedy);
  }

  json sentences = json::array();
  json vocabulary = json::object();

 private:
  /// Called before anything bulky is added, so that a refusal comes quickly.
  void reserve(double bytes) {
    bytes_ += bytes;
    if (bytes_ <= max_page_bytes) return;
    throw Error("the page would be over {:.0f} MB, too large to use; give {}", max_page_bytes / 1e6,
                sentences.size() > 1 ? "fewer or shorter sentences"
                                     : "a shorter sentence or a smaller model");
  }

  int token(int id) {
    json& spelling = vocabulary[std::to_string(id)];
    if (spelling.is_null()) spelling = viz::printable(translator_.model().tokenizer.token(id));
    return id;
  }

  text::Ids tokens(const text::Ids& ids) {
    for (const int id : ids) token(id);
    return ids;
  }

  json merges(const text::MergeReplay& replay) {
    json steps = json::array();
    for (const auto& step : replay.steps) {
      reserve(5.0 * step.ids.size());
      steps.push_back({{"rank", step.rank},
                       {"left", step.left},
                       {"right", step.right},
                       {"merged", step.merged},
                       {"ids", tokens(step.ids)}});
    }
    return steps;
  }

  json attention(const nn::Trace& trace) {
    json all = json::object();
    for (const auto& entry : trace.entries()) {
      if (!entry.first.ends_with("attention.weights")) continue;
      const std::string path = entry.first.substr(0, entry.first.rfind('.'));
      for (const std::string part :
           {"query", "key", "value", "mask", "scores", "weights", "context"}) {
        Tensor values = select(trace[fmt::format("{}.{}", path, part)].value(), 0, 0);
        if (part == "mask") values = slice(values, 0, 0, 1);
        reserve(values.numel() * sizeof(float) * 4 / 3.0);
        all[path][part] = {{"shape", values.shape()}, {"values", viz::detail::packed(values)}};
      }
    }
    return all;
  }

  json predictions(const Explanation& explanation) {
    const Tensor& log_probs = explanation.log_probs;
    const Tensor best = topk(log_probs, candidates_shown).indices;
    json steps = json::array();
    for (Index step = 0; step < log_probs.size(0); ++step) {
      const auto candidate = [&](int id) {
        return json{{"token", token(id)}, {"log_prob", log_probs.at({step, id})}};
      };
      json& entry = steps.emplace_back(json::object());
      for (const int id : select(best, 0, step).to_ints())
        entry["likeliest"].push_back(candidate(id));
      entry["chosen"] = candidate(explanation.target_out[step]);
    }
    return steps;
  }

  json tree(const text::SearchResult& search) {
    json steps = json::array();
    for (const auto& nodes : search.tree) {
      reserve(110.0 * nodes.size());
      json& step = steps.emplace_back(json::array());
      for (const text::SearchNode& node : nodes) {
        const auto ended = node.fate == text::Fate::pruned ? "pruned" : "finished";
        step.push_back({{"parent", node.parent},
                        {"token", token(node.token)},
                        {"token_log_prob", node.token_log_prob},
                        {"log_prob", node.log_prob},
                        {"fate", node.fate == text::Fate::kept ? "kept" : ended}});
      }
    }
    return steps;
  }

  json hypothesis(const text::Hypothesis& one) {
    text::Ids ids = one.tokens;
    ids.resize(one.length, text::eos_id);
    return {{"text", viz::printable(translator_.decode(one.tokens))},
            {"tokens", tokens(ids)},
            {"log_prob", one.log_prob}};
  }

  const seq2seq::Translator& translator_;
  double bytes_ = 0;
};

/// A damaged log costs the page its curves, and nothing else.
std::string curves_of(const std::filesystem::path& folder) {
  try {
    const std::vector<seq2seq::LogRow> rows = seq2seq::read_log(folder);
    return rows.empty() ? "" : curves(rows);
  } catch (const Error& error) {
    warn(fmt::format("the page has no training curves: {}", error.what()));
    return {};
  }
}

/// The last part of the folder's path, so that a page handed in tells nothing of where it was made.
std::string name_of(const std::filesystem::path& folder) {
  const auto path = std::filesystem::absolute(folder).lexically_normal();
  return viz::printable((path.has_filename() ? path : path.parent_path()).filename().string());
}

}  // namespace

void write_explain_page(const std::filesystem::path& folder,
                        const std::vector<std::string>& sentences, const std::filesystem::path& out,
                        const seq2seq::TranslateOptions& options) {
  if (sentences.empty() || sentences.size() > max_sentences) {
    throw Error("a page holds 1 to {} sentences, but {} were given", max_sentences,
                sentences.size());
  }
  const seq2seq::Translator translator(folder);
  const nn::Transformer& model = translator.model().transformer;
  const auto& config = model.config();
  const Index heads = config.heads * (config.encoder_layers + 2 * config.decoder_layers);
  if (heads > max_heads) {
    throw Error("the model has {} attention heads in all, but a page can show {}", heads,
                max_heads);
  }

  Page page(translator);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    try {
      page.add(seq2seq::explain(translator, sentences[i], options));
    } catch (const Error& error) {
      if (sentences.size() == 1) throw;
      throw Error("sentence {}: {}", i + 1, error.what());
    }
  }
  const json data = {{"name", name_of(folder)},
                     {"config", config_json(config)},
                     {"parameters", shapes_json(model.named_parameters(), 0)},
                     {"vocabulary", std::move(page.vocabulary)},
                     {"beam", options.beam},
                     {"alpha", options.alpha},
                     {"sentences", std::move(page.sentences)},
                     {"curves", curves_of(folder)}};
  viz::save(out, viz::detail::explorer_page(data.dump()));
}

}  // namespace heed::cli
