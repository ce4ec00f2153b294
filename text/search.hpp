// Finding a likely output, given the probabilities of each next token. Search sees a function and
// not a model, so it runs on a table as it does on a Transformer.
#pragma once

#include <functional>
#include <vector>

#include "tensor/tensor.hpp"
#include "text/ids.hpp"

namespace heed::text {

inline constexpr int max_beam_width = 1000;

struct SearchOptions {
  int beam = 5;            ///< how many hypotheses are kept; 1 is greedy search
  double alpha = 1;        ///< the winner has the best log-probability / length^alpha
  int n_best = 1;          ///< how many hypotheses to return, at most
  int min_length = 0;      ///< the end token is banned until there are this many others
  int max_length = 100;    ///< a hypothesis this long, its end token counted, is finished
  Ids banned = {};         ///< tokens that are never chosen
  int end_token = eos_id;  ///< the token that finishes a hypothesis
  bool record_tree = false;
};

struct Hypothesis {
  Ids tokens;           ///< without the end token
  int length = 0;       ///< with it, unless max_length cut the hypothesis off first
  double log_prob = 0;  ///< the sum over those `length` tokens
  double score = 0;     ///< log_prob / length^alpha
};

enum class Fate { kept, pruned, finished };

/// One continuation that the search weighed.
struct SearchNode {
  int parent = -1;  ///< the position in the step before of the node it continues; at first, -1
  int token = 0;
  double token_log_prob = 0;  ///< of this token alone
  double log_prob = 0;        ///< summed from the start
  Fate fate = Fate::kept;
};

struct SearchResult {
  /// Best first. A token whose log-probability is −∞ or NaN is never chosen, so this is empty if
  /// every path runs into a step with nothing else.
  std::vector<Hypothesis> hypotheses;
  /// With record_tree, the nodes of each step, likeliest first: those kept or finished, and then as
  /// many as `beam` of the best that were pruned.
  std::vector<std::vector<SearchNode>> tree;
};

/// The tokens chosen so far in (none at first), log-probabilities of the next out: [vocabulary].
using NextToken = std::function<Tensor(const Ids& prefix)>;

/// Each step keeps the best (beam − finished) continuations by summed log-probability, until all
/// have finished.
SearchResult beam_search(const NextToken& next, const SearchOptions& options = {});

/// Takes the likeliest token at each step: beam search of width 1.
Hypothesis greedy_search(const NextToken& next, const SearchOptions& options = {});

/// The unfinished hypotheses of several sentences, a row each. The rows of a sentence are adjacent,
/// sentences stay in order, and one that has finished has no rows.
struct Beams {
  std::vector<Ids> prefixes;  ///< the tokens chosen so far: equally many in each row, none at first
  std::vector<int> sentences;  ///< the sentence that each row belongs to
  /// Row i continues row parents[i] of the call before, so whatever was cached for each row must be
  /// reordered by this. In the first call it is 0, 1, 2, …, a row a sentence.
  std::vector<int> parents;
};

/// Log-probabilities of the next token for each row: [rows, vocabulary].
using NextTokens = std::function<Tensor(const Beams& beams)>;

/// Searches for several sentences at once, each with its own maximum length (in place of the one in
/// `options`). Each result is what beam_search gives for that sentence alone.
std::vector<SearchResult> beam_search_batch(const NextTokens& next,
                                            const std::vector<int>& max_lengths,
                                            const SearchOptions& options = {});

}  // namespace heed::text
