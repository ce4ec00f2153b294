// Choosing the next token at random, in proportion to how likely a model finds it. Sampling sees
// logits and not a model, so it runs on a table as it does on a GPT.
#pragma once

#include "tensor/random.hpp"
#include "tensor/tensor.hpp"
#include "text/ids.hpp"

namespace heed::text {

/// The defaults leave the model's distribution as it is. The steps apply in this order: repetition
/// penalty, temperature, top-k, top-p.
struct SamplingOptions {
  double temperature = 1;  ///< divides the logits; below 1 favours likely tokens, and 0 is greedy
  int top_k = 0;           ///< only this many of the likeliest tokens remain; 0 keeps all
  double top_p = 1;  ///< only the fewest tokens remain whose probabilities add up to at least this
  double repetition_penalty = 1;  ///< above 1, makes every token seen so far less likely
};

/// The distribution that sample() draws from: float64 [vocabulary], from logits [vocabulary].
/// `seen` is the text so far, with the prompt. A token whose logit is −∞ gets the probability 0,
/// and of two equal tokens the one with the smaller id is kept.
Tensor sampling_probabilities(const Tensor& logits, const Ids& seen,
                              const SamplingOptions& options = {});

/// Draws the next token, with exactly one number from `rng`.
int sample(const Tensor& logits, const Ids& seen, Rng& rng, const SamplingOptions& options = {});

}  // namespace heed::text
