#include "text/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "base/error.hpp"
#include "tensor/create.hpp"

namespace heed::text {
namespace {

struct Choice {
  int token = 0;
  double probability = 0;
};

bool is_likelier(const Choice& a, const Choice& b) {
  return a.probability != b.probability ? a.probability > b.probability : a.token < b.token;
}

void check_sampling_options(const SamplingOptions& options) {
  const auto require = [](bool holds, const char* rule, double value) {
    if (!holds || !std::isfinite(value)) throw Error("sample: {}, but is {}", rule, value);
  };
  require(options.temperature >= 0, "temperature must be 0 or more", options.temperature);
  require(options.top_k >= 0, "top_k must be 0 or more", options.top_k);
  require(options.top_p > 0 && options.top_p <= 1, "top_p must be above 0 and at most 1",
          options.top_p);
  require(options.repetition_penalty > 0, "repetition_penalty must be above 0",
          options.repetition_penalty);
}

std::vector<double> checked_logits(const Tensor& logits) {
  if (logits.dim() != 1) {
    throw Error("sample: the logits must have the shape [vocabulary], but have {}", logits.shape());
  }
  std::vector<double> values = logits.to_vector();
  for (std::size_t token = 0; token < values.size(); ++token) {
    if (values[token] < std::numeric_limits<double>::infinity()) continue;
    throw Error("sample: the logit of token {} is {}; the model's weights may have diverged", token,
                values[token]);
  }
  if (std::ranges::none_of(values, [](double logit) { return std::isfinite(logit); })) {
    throw Error("sample: no token can be chosen, as none has a finite logit");
  }
  return values;
}

/// Lowers the logit of each token seen, once however often it was seen (Keskar et al. 2019).
/// Dividing a negative logit would raise it, so that one is multiplied.
void penalise_repetition(std::vector<double>& logits, const Ids& seen, double penalty) {
  constexpr double largest = std::numeric_limits<double>::max();
  std::vector<bool> done(logits.size());
  for (const int token : seen) {
    if (token < 0 || token >= std::ssize(logits)) {
      throw Error("sample: the token {} was seen, but there are {} logits", token, logits.size());
    }
    double& logit = logits[token];
    if (done[token] || std::isinf(logit)) continue;
    logit = std::clamp(logit > 0 ? logit / penalty : logit * penalty, -largest, largest);
    done[token] = true;
  }
}

/// Scales the probabilities so that they add up to 1.
void normalise(std::vector<Choice>& choices) {
  double total = 0;
  for (const Choice& choice : choices) total += choice.probability;
  for (Choice& choice : choices) choice.probability /= total;
}

/// softmax(logits / T). As T falls to 0, all the probability goes to the largest logit.
std::vector<Choice> softmax_with_temperature(const std::vector<double>& logits,
                                             double temperature) {
  const auto largest = std::ranges::max_element(logits);
  if (temperature == 0) return {{static_cast<int>(largest - logits.begin()), 1}};
  std::vector<Choice> choices;
  choices.reserve(logits.size());
  for (int token = 0; token < std::ssize(logits); ++token) {
    const double weight = std::exp((logits[token] - *largest) / temperature);
    if (weight > 0) choices.push_back({token, weight});
  }
  normalise(choices);
  return choices;
}

/// Keeps the k likeliest tokens (Fan et al. 2018).
void keep_top_k(std::vector<Choice>& choices, int k) {
  if (k == 0 || k >= std::ssize(choices)) return;
  std::ranges::partial_sort(choices, choices.begin() + k, is_likelier);
  choices.resize(k);
  normalise(choices);
}

/// Keeps the likeliest tokens until their probabilities reach p (Holtzman et al. 2020).
void keep_top_p(std::vector<Choice>& choices, double p) {
  if (p == 1) return;
  // Of n tokens, those below (1 − p) / n add up to less than 1 − p, so none of them can be needed.
  // They are most of a large vocabulary, and removing them first leaves little to sort.
  const double negligible = (1 - p) / (std::ssize(choices) + 1);  // + 1 allows for rounding
  std::erase_if(choices, [&](const Choice& choice) { return choice.probability < negligible; });
  std::ranges::sort(choices, is_likelier);
  std::size_t kept = 0;
  for (double sum = 0; sum < p && kept < choices.size(); ++kept) sum += choices[kept].probability;
  choices.resize(kept);
  normalise(choices);
}

/// The tokens that may be drawn: at least one.
std::vector<Choice> choices_of(const Tensor& logits, const Ids& seen,
                               const SamplingOptions& options) {
  check_sampling_options(options);
  std::vector<double> scores = checked_logits(logits);
  penalise_repetition(scores, seen, options.repetition_penalty);
  std::vector<Choice> choices = softmax_with_temperature(scores, options.temperature);
  keep_top_k(choices, options.top_k);
  keep_top_p(choices, options.top_p);
  return choices;
}

}  // namespace

Tensor sampling_probabilities(const Tensor& logits, const Ids& seen,
                              const SamplingOptions& options) {
  const std::vector<Choice> choices = choices_of(logits, seen, options);
  std::vector<double> probabilities(logits.numel());
  for (const Choice& choice : choices) probabilities[choice.token] = choice.probability;
  return from_values(probabilities, logits.shape(), DType::float64);
}

/// Lays the probabilities end to end from 0 to 1, and takes the token under a uniform random point.
int sample(const Tensor& logits, const Ids& seen, Rng& rng, const SamplingOptions& options) {
  const std::vector<Choice> choices = choices_of(logits, seen, options);
  double point = rng.uniform();
  for (const Choice& choice : choices) {
    point -= choice.probability;
    if (point < 0) return choice.token;
  }
  return choices.back().token;  // rounding left the sum just below 1
}

}  // namespace heed::text
