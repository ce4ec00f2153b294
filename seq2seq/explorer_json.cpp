// A translator's share of the explorer's data. viz/explorer/data.d.ts describes each field.
#include <string>

#include <nlohmann/json.hpp>

#include "seq2seq/explain.hpp"
#include "tensor/indexing.hpp"
#include "tensor/views.hpp"

namespace heed::seq2seq {
namespace {

using nlohmann::json;

/// Turns the parts of an explanation into JSON, and gathers the tokens that they mention.
class SentenceWriter {
 public:
  explicit SentenceWriter(const Translator& translator) : translator_(translator) {}

  json write(const Explanation& explanation) {
    json sentence = {{"text", explanation.sentence},
                     {"characters", tokens(explanation.merges.characters)},
                     {"merges", merges(explanation.merges)},
                     {"source", tokens(explanation.source)},
                     {"target", tokens(explanation.target_in)},
                     {"predictions", predictions(explanation)},
                     {"tree", tree(explanation.search)},
                     {"greedy", hypothesis(explanation.greedy)}};
    for (const text::Hypothesis& one : explanation.search.hypotheses) {
      sentence["hypotheses"].push_back(hypothesis(one));
    }
    sentence["vocabulary"] = vocabulary_;
    return sentence;
  }

 private:
  static constexpr Index candidates_shown = 10;

  int token(int id) {
    vocabulary_[std::to_string(id)] = translator_.model().tokenizer.token(id);
    return id;
  }

  text::Ids tokens(const text::Ids& ids) {
    for (const int id : ids) token(id);
    return ids;
  }

  json merges(const text::MergeReplay& replay) {
    json steps = json::array();
    for (const text::MergeReplay::Step& step : replay.steps) {
      steps.push_back({{"rank", step.rank},
                       {"left", step.left},
                       {"right", step.right},
                       {"merged", step.merged},
                       {"ids", tokens(step.ids)}});
    }
    return steps;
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
      for (const int id : select(best, 0, step).to_ints()) {
        entry["likeliest"].push_back(candidate(id));
      }
      entry["chosen"] = candidate(explanation.target_out[step]);
    }
    return steps;
  }

  json tree(const text::SearchResult& search) {
    json steps = json::array();
    for (const auto& nodes : search.tree) {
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
    return {{"text", translator_.decode(one.tokens)},
            {"tokens", tokens(ids)},
            {"log_prob", one.log_prob}};
  }

  const Translator& translator_;
  json vocabulary_ = json::object();
};

}  // namespace

std::string explorer_json(const nn::TransformerConfig& config, const TranslateOptions& options) {
  const auto norm = config.norm == nn::Norm::pre ? "pre" : "post";
  const json shown = {{"vocab_size", config.vocab_size},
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
  return json{{"config", shown}, {"beam", options.beam}, {"alpha", options.alpha}}.dump();
}

std::string explorer_json(const Translator& translator, const Explanation& explanation) {
  return SentenceWriter(translator).write(explanation).dump();
}

}  // namespace heed::seq2seq
