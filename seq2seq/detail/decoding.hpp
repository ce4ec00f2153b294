// The Transformer as the function that beam search asks for, and what that costs in memory.
#pragma once

#include <vector>

#include "nn/transformer.hpp"
#include "text/search.hpp"

namespace heed::seq2seq::detail {

/// The encoder's states for each `source <eos>`.
nn::Memory encode_sources(const nn::Transformer& model, std::vector<text::Ids> sources);

/// Log-probabilities of the token after each prefix, [rows, vocabulary], from running the decoder
/// on the whole of it. `memory` has a row for each prefix.
Tensor next_after_prefixes(const nn::Transformer& model, const nn::Memory& memory,
                           std::vector<text::Ids> prefixes);

/// The same for a search, where each call continues the one before: only the newest token of each
/// row goes through the decoder. The model must outlive the result, and NoGrad must be in force.
text::NextTokens next_tokens(const nn::Transformer& model, const nn::Memory& memory);

/// At most how many bytes the search for one sentence holds at a time.
double search_bytes(const nn::TransformerConfig& config, Index source_length,
                    const text::SearchOptions& options);

}  // namespace heed::seq2seq::detail
