#include "text/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "tensor/elementwise.hpp"
#include "tensor/indexing.hpp"

namespace heed::text {
namespace {

void check_at_least(std::string_view name, double value, double least) {
  if (std::isfinite(value) && value >= least) return;
  throw Error("beam_search: {} must be a number of at least {}, but is {}", name, least, value);
}

void check_options(const SearchOptions& options) {
  if (options.beam < 1 || options.beam > max_beam_width) {
    throw Error("beam_search: beam must be from 1 to {}, but is {}", max_beam_width, options.beam);
  }
  check_at_least("alpha", options.alpha, 0);
  check_at_least("n_best", options.n_best, 1);
  check_at_least("min_length", options.min_length, 0);
}

void check_log_probs(const Tensor& log_probs, Index rows, const SearchOptions& options) {
  if (!log_probs.defined() || log_probs.dim() != 2 || log_probs.size(0) != rows) {
    throw Error("beam_search: needs log-probabilities of shape [{}, vocabulary], but got {}", rows,
                log_probs.shape());
  }
  const auto check_token = [&](std::string_view name, int token) {
    if (token >= 0 && token < log_probs.size(1)) return;
    throw Error("beam_search: {} {} is outside the vocabulary of {} tokens", name, token,
                log_probs.size(1));
  };
  check_token("end_token", options.end_token);
  for (const int token : options.banned) check_token("banned token", token);
}

/// The likeliest next tokens of each row. The best B of all B × V continuations are among the best
/// B of each row, so the rest of the vocabulary is never looked at.
struct Shortlist {
  Index width = 0;
  std::vector<int> tokens;        // [rows, width]
  std::vector<double> log_probs;  // [rows, width]
};

Shortlist shortlist_of(const Tensor& log_probs, Index wanted) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Index width = std::min(wanted, log_probs.size(1));
  const TopK top = topk(log_probs, width);
  Shortlist list = {width, top.indices.to_ints(), top.values.to_vector()};
  if (std::ranges::all_of(list.log_probs, [](double x) { return x < infinity; })) return list;
  // NaN or +∞ may have pushed a real number off the list.
  return shortlist_of(where(isfinite(log_probs), log_probs, -infinity), width);
}

/// A hypothesis, made one token longer.
struct Continuation {
  double log_prob = 0;  ///< of the whole hypothesis
  int row = 0;
  int token = 0;
  double token_log_prob = 0;

  /// Likelier ones come first. Ties are settled by position, so that results are reproducible.
  bool operator<(const Continuation& other) const {
    if (log_prob != other.log_prob) return log_prob > other.log_prob;
    return std::pair(row, token) < std::pair(other.row, other.token);
  }
};

/// The unfinished hypotheses: what the scoring function sees, and two more facts about each row.
struct Rows {
  Beams beams;
  std::vector<double> log_probs;
  std::vector<int> nodes;  ///< its place in the last step of the tree

  int size() const { return static_cast<int>(nodes.size()); }

  void add(Ids prefix, int sentence, int parent, double log_prob, int node) {
    beams.prefixes.push_back(std::move(prefix));
    beams.sentences.push_back(sentence);
    beams.parents.push_back(parent);
    log_probs.push_back(log_prob);
    nodes.push_back(node);
  }
};

class Search {
 public:
  Search(const std::vector<int>& max_lengths, const SearchOptions& options)
      : max_lengths_(max_lengths), options_(options), results_(max_lengths.size()) {
    for (int sentence = 0; sentence < std::ssize(max_lengths); ++sentence) {
      check_at_least("max_length", max_lengths[sentence], 1);
      rows_.add({}, sentence, sentence, 0, -1);
    }
  }

  std::vector<SearchResult> run(const NextTokens& next) {
    for (length_ = 1; rows_.size() > 0; ++length_) step(next(rows_.beams));
    for (SearchResult& result : results_) {
      std::vector<Hypothesis>& finished = result.hypotheses;
      std::sort(finished.begin(), finished.end(), [](const Hypothesis& a, const Hypothesis& b) {
        return a.score != b.score ? a.score > b.score : a.tokens < b.tokens;
      });
      if (std::ssize(finished) > options_.n_best) finished.resize(options_.n_best);
    }
    return std::move(results_);
  }

 private:
  /// Makes every hypothesis one token longer.
  void step(const Tensor& log_probs) {
    check_log_probs(log_probs, rows_.size(), options_);
    Ids banned = options_.banned;
    if (length_ <= options_.min_length) banned.push_back(options_.end_token);
    std::sort(banned.begin(), banned.end());
    const Shortlist shortlist =
        shortlist_of(log_probs, options_.beam + pruned_to_record() + std::ssize(banned));

    Rows survivors;
    std::vector<Continuation> continuations;
    for (int row = 0; row < rows_.size(); ++row) {
      for (Index i = row * shortlist.width; i < (row + 1) * shortlist.width; ++i) {
        // Logs are added because the product of many probabilities would underflow to 0.
        const double log_prob = rows_.log_probs[row] + shortlist.log_probs[i];
        const int token = shortlist.tokens[i];
        if (std::isfinite(log_prob) && !std::binary_search(banned.begin(), banned.end(), token)) {
          continuations.push_back({log_prob, row, token, shortlist.log_probs[i]});
        }
      }
      const int sentence = rows_.beams.sentences[row];
      if (row + 1 == rows_.size() || rows_.beams.sentences[row + 1] != sentence) {
        keep_best(sentence, continuations, survivors);
        continuations.clear();
      }
    }
    rows_ = std::move(survivors);
  }

  /// A finished hypothesis keeps its place in the beam, which narrows until nothing is left.
  void keep_best(int sentence, std::vector<Continuation>& continuations, Rows& survivors) {
    SearchResult& result = results_[sentence];
    const Index places = options_.beam - std::ssize(result.hypotheses);
    const Index count = std::min<Index>(places + pruned_to_record(), std::ssize(continuations));
    std::partial_sort(continuations.begin(), continuations.begin() + count, continuations.end());
    if (options_.record_tree) result.tree.emplace_back();

    for (int rank = 0; rank < count; ++rank) {
      const auto [log_prob, row, token, token_log_prob] = continuations[rank];
      const bool ends = token == options_.end_token || length_ == max_lengths_[sentence];
      const Fate fate = rank >= places ? Fate::pruned : ends ? Fate::finished : Fate::kept;
      if (options_.record_tree) {
        result.tree.back().push_back({rows_.nodes[row], token, token_log_prob, log_prob, fate});
      }
      if (fate == Fate::pruned) continue;

      Ids tokens = rows_.beams.prefixes[row];
      if (token != options_.end_token) tokens.push_back(token);
      if (fate == Fate::finished) {
        // Every token lowers the sum, so without this division the shortest would win.
        const double score = log_prob / std::pow(length_, options_.alpha);
        result.hypotheses.push_back({std::move(tokens), length_, log_prob, score});
      } else {
        survivors.add(std::move(tokens), sentence, row, log_prob, rank);
      }
    }
  }

  int pruned_to_record() const { return options_.record_tree ? options_.beam : 0; }

  const std::vector<int>& max_lengths_;
  const SearchOptions& options_;
  std::vector<SearchResult> results_;
  Rows rows_;
  int length_ = 0;  // of the hypotheses that this step makes
};

}  // namespace

std::vector<SearchResult> beam_search_batch(const NextTokens& next,
                                            const std::vector<int>& max_lengths,
                                            const SearchOptions& options) {
  check_options(options);
  return Search(max_lengths, options).run(next);
}

SearchResult beam_search(const NextToken& next, const SearchOptions& options) {
  const auto row_by_row = [&](const Beams& beams) {
    std::vector<Tensor> rows;
    for (const Ids& prefix : beams.prefixes) {
      const Tensor& row = rows.emplace_back(next(prefix));
      if (!row.defined() || row.dim() != 1) {
        throw Error("beam_search: needs log-probabilities of shape [vocabulary], but got {}",
                    row.shape());
      }
    }
    return stack(rows);
  };
  return std::move(beam_search_batch(row_by_row, {options.max_length}, options).front());
}

Hypothesis greedy_search(const NextToken& next, const SearchOptions& options) {
  SearchOptions narrowest = options;
  narrowest.beam = 1;
  const SearchResult result = beam_search(next, narrowest);
  if (result.hypotheses.empty()) {
    throw Error("greedy_search: came to a step where every token is banned, −∞ or NaN");
  }
  return result.hypotheses.front();
}

}  // namespace heed::text
