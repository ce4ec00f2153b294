#include "seq2seq/detail/decoding.hpp"

#include <utility>

#include "tensor/ops.hpp"
#include "text/batching.hpp"

namespace heed::seq2seq::detail {
namespace {

/// The decoder's states [rows, n, d_model] → log-probabilities after the last [rows, vocabulary]
Tensor predict(const nn::Transformer& model, const Variable& states) {
  return log_softmax(model.project(select(states.value(), 1, -1)).value());
}

}  // namespace

nn::Memory encode_sources(const nn::Transformer& model, std::vector<text::Ids> sources) {
  for (text::Ids& source : sources) source.push_back(text::eos_id);
  return model.encode(text::pad_sequence(sources));
}

Tensor next_after_prefixes(const nn::Transformer& model, const nn::Memory& memory,
                           std::vector<text::Ids> prefixes) {
  for (text::Ids& prefix : prefixes) prefix.insert(prefix.begin(), text::bos_id);
  return predict(model, model.decode(text::pad_sequence(prefixes), memory));
}

text::NextTokens next_tokens(const nn::Transformer& model, const nn::Memory& memory) {
  if (!model.config().causal_mask) {  // each new token changes the earlier states: none can be kept
    return [&model, memory](const text::Beams& beams) {
      const Tensor sentences = from_ints(beams.sentences);
      return next_after_prefixes(model,
                                 {.states = index_select(memory.states.value(), 0, sentences),
                                  .visible = index_select(memory.visible, 0, sentences)},
                                 beams.prefixes);
    };
  }
  return [&model, cache = model.start(memory)](const text::Beams& beams) mutable {
    text::Ids newest;
    for (const text::Ids& prefix : beams.prefixes) {
      newest.push_back(prefix.empty() ? text::bos_id : prefix.back());
    }
    cache.reorder(beams.parents);
    return predict(model, model.step(from_ints(newest, {-1, 1}), cache));
  };
}

double search_bytes(const nn::TransformerConfig& config, Index source_length,
                    const text::SearchOptions& options) {
  const double source = source_length + 1;
  const double target = options.max_length;
  const double activations = 8.0 * config.d_model + config.d_ff;  // of a position, in one layer
  // Keys and values in every layer, twice over while the rows are reordered.
  const double kept =
      config.causal_mask ? 4.0 * config.decoder_layers * config.d_model : activations;
  const double row = (source + target) * kept + activations + 2.0 * config.vocab_size;
  return sizeof(float) * (source * activations + options.beam * row);
}

}  // namespace heed::seq2seq::detail
