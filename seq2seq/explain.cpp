#include "seq2seq/explain.hpp"

#include "autograd/modes.hpp"
#include "base/memory.hpp"
#include "tensor/create.hpp"
#include "tensor/softmax.hpp"
#include "tensor/views.hpp"
#include "text/lines.hpp"

namespace heed::seq2seq {
namespace {

/// Generously: for each sublayer, a few attention matrices and a few tables of states.
double trace_bytes(const nn::TransformerConfig& config, double length) {
  const double sublayers = 2.0 * config.encoder_layers + 3.0 * config.decoder_layers;
  const double each = 3 * config.heads * length * length + 6 * length * config.d_model;
  return sizeof(float) * (sublayers * each + 2 * length * config.vocab_size);
}

}  // namespace

Explanation explain(const Translator& translator, std::string_view sentence,
                    const TranslateOptions& options) {
  const auto& [transformer, tokenizer] = translator.model();
  Explanation result;
  result.sentence = text::clean_line(sentence);
  result.source = tokenizer.encode(result.sentence);
  if (result.source.empty()) throw Error("the sentence is empty, so there is nothing to explain");
  if (result.source.size() > max_explained_tokens) {
    throw Error("the sentence has {} tokens, but at most {} can be explained; use a shorter one",
                result.source.size(), max_explained_tokens);
  }
  result.merges = tokenizer.replay(result.sentence);
  result.search = translator.search(result.source, {.beam = options.beam,
                                                    .alpha = options.alpha,
                                                    .n_best = options.beam,
                                                    .record_tree = true,
                                                    .max_length = options.max_length});
  result.greedy = translator
                      .search(result.source,
                              {.beam = 1, .alpha = options.alpha, .max_length = options.max_length})
                      .hypotheses[0];
  result.source.push_back(text::eos_id);

  const text::Hypothesis& winner = result.search.hypotheses[0];
  result.target_out = winner.tokens;
  result.target_out.resize(winner.length, text::eos_id);
  result.target_in = {text::bos_id};
  result.target_in.insert(result.target_in.end(), result.target_out.begin(),
                          result.target_out.end() - 1);

  const auto length = std::max(result.source.size(), result.target_in.size());
  base::require_memory(trace_bytes(transformer.config(), length),
                       fmt::format("a trace of {} tokens", length), "use a shorter sentence");
  const NoGrad no_grad;
  const Variable logits =
      transformer(from_ints(result.source, {1, -1}), from_ints(result.target_in, {1, -1}),
                  {.trace = &result.trace});
  result.log_probs = log_softmax(select(logits.value(), 0, 0));
  return result;
}

}  // namespace heed::seq2seq
