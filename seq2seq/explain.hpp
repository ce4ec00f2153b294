// Everything that happens to one sentence on its way through a model.
#pragma once

#include <string>
#include <string_view>

#include "seq2seq/translator.hpp"

namespace heed::seq2seq {

/// A trace holds every attention matrix at once, and they grow as the square of the length.
inline constexpr int max_explained_tokens = 100;

struct Explanation {
  std::string sentence;  ///< cleaned, as the tokenizer got it
  text::MergeReplay merges;
  text::Ids source;  ///< what the encoder read, <eos> included

  text::SearchResult search;  ///< with its tree, and every hypothesis that finished
  text::Hypothesis greedy;

  // The forward pass in which the decoder reads the winner of that search.
  text::Ids target_in;   ///< <bos>, and all but the last of target_out
  text::Ids target_out;  ///< the winner, with its <eos> if it reached one
  nn::Trace trace;       ///< of a batch of one
  Tensor log_probs;      ///< [target_out.size(), vocabulary]: of the token after each of target_in
};

/// Translates as `translator` does with the beam, alpha and max_length of `options`, and keeps the
/// workings:
///   explain(translator, "a dog runs .").trace["decoder.layers.0.cross_attention.weights"]
/// A sentence that is empty, or longer than max_explained_tokens, is refused.
Explanation explain(const Translator& translator, std::string_view sentence,
                    const TranslateOptions& options = {});

/// What viz::Explorer needs to know of the model and its search, and of one sentence.
std::string explorer_json(const nn::TransformerConfig& config, const TranslateOptions& options);
std::string explorer_json(const Translator& translator, const Explanation& explanation);

}  // namespace heed::seq2seq
