#include "seq2seq/detail/training_data.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "seq2seq/toy.hpp"

namespace heed::seq2seq::detail {
namespace {

namespace fs = std::filesystem;
using text::Corpus;

constexpr Index toy_training_pairs = 20'000;
constexpr Index most_held_out = 500;  // unless --valid-size asks for more

/// The result's layout starts with the names of its files.
Corpus read_files(const fs::path& source, const fs::path& target, const fs::path& pairs,
                  const std::string& columns) {
  Corpus corpus = pairs.empty() ? text::read_aligned(source, target)
                                : text::read_pairs(pairs, {.columns = columns});
  corpus.layout = pairs.empty() ? fmt::format("{} and {}", source.string(), target.string())
                                : fmt::format("{} ({})", pairs.string(), corpus.layout);
  return corpus;
}

Corpus read_training(const TrainSettings& settings) {
  if (settings.task.empty()) {
    return read_files(settings.source, settings.target, settings.pairs, settings.columns);
  }
  Rng rng = rng_for(Purpose::toy_data, settings);
  return {.pairs = toy_pairs(toy_task(settings.task), toy_training_pairs, rng),
          .layout = fmt::format("the {} task", settings.task)};
}

/// Reads the validation files, or else moves some pairs out of `training`.
Corpus read_validation(const TrainSettings& settings, Corpus& training) {
  if (!settings.valid_source.empty() || !settings.valid_pairs.empty()) {
    return read_files(settings.valid_source, settings.valid_target, settings.valid_pairs,
                      settings.columns);
  }
  Rng rng(0);  // not the run's seed: runs that are compared must be measured on the same pairs
  const Index available = std::ssize(training.pairs);
  const Index count = settings.valid_size.value_or(std::min(available / 20, most_held_out));
  if (!settings.task.empty()) {
    return {.pairs = toy_pairs(toy_task(settings.task), count, rng, ToyPart::validation),
            .layout = "sequences that are never trained on"};
  }
  if (count >= available) {
    throw Error(
        "--valid-size {} would leave nothing to train on, as {} has {} pairs; ask for fewer", count,
        training.layout, available);
  }
  text::Split split = text::hold_out(std::move(training.pairs), count, rng);
  training.pairs = std::move(split.training);
  return {.pairs = std::move(split.held_out), .layout = "the same data, held out"};
}

std::vector<std::string> side(const Corpus& corpus, std::string text::SentencePair::* which) {
  std::vector<std::string> lines;
  lines.reserve(corpus.pairs.size());
  for (const text::SentencePair& pair : corpus.pairs) lines.push_back(pair.*which);
  return lines;
}

/// Only the training pairs are learnt from, or the validation pairs would not be unseen.
text::Tokenizer make_tokenizer(const TrainSettings& settings, const Corpus& training) {
  if (!settings.tokenizer.empty()) return text::Tokenizer::load(settings.tokenizer);
  std::vector<std::string> lines = side(training, &text::SentencePair::source);
  for (const text::SentencePair& pair : training.pairs) lines.push_back(pair.target);
  return text::Tokenizer::learn(lines, settings.vocab_size);
}

Lengths lengths(const std::vector<text::TokenPair>& pairs, text::Ids text::TokenPair::* which) {
  Lengths result;
  for (const text::TokenPair& pair : pairs) {
    result.mean += static_cast<double>((pair.*which).size()) / pairs.size();
    result.longest = std::max<Index>(result.longest, std::ssize(pair.*which));
  }
  return result;
}

Dataset encode(Corpus corpus, const text::Tokenizer& tokenizer, Index limit) {
  std::vector<text::Ids> sources =
      tokenizer.encode_lines(side(corpus, &text::SentencePair::source));
  std::vector<text::Ids> targets =
      tokenizer.encode_lines(side(corpus, &text::SentencePair::target));
  Dataset data{.report = {.origin = corpus.layout, .skipped = std::move(corpus.skipped)}};
  for (std::size_t i = 0; i < corpus.pairs.size(); ++i) {
    text::SentencePair& pair = corpus.pairs[i];
    if (std::max(std::ssize(sources[i]), std::ssize(targets[i])) > limit) {
      data.report.skipped.push_back({pair.line, fmt::format("more than {} tokens", limit)});
      continue;
    }
    if (data.tokens.empty()) data.report.first = pair;
    data.sources.push_back(std::move(pair.source));
    data.targets.push_back(std::move(pair.target));
    data.tokens.push_back({std::move(sources[i]), std::move(targets[i])});
  }
  if (data.tokens.empty() && !corpus.pairs.empty()) {
    throw Error(
        "every pair of {} has more than {} tokens on a side, which is the limit; split the "
        "text into sentences",
        corpus.layout, limit);
  }
  data.report.pairs = std::ssize(data.tokens);
  data.report.source = lengths(data.tokens, &text::TokenPair::source);
  data.report.target = lengths(data.tokens, &text::TokenPair::target);
  return data;
}

std::vector<std::string> find_warnings(const TrainSettings& settings, const TrainingData& data) {
  std::vector<std::string> warnings;
  if (settings.tokenizer.empty() && data.tokenizer.size() > settings.vocab_size) {
    warnings.push_back(fmt::format(
        "the vocabulary has {} tokens, more than --vocab-size {}: that many are needed for the {} "
        "reserved ids and the characters alone",
        data.tokenizer.size(), settings.vocab_size, text::reserved_ids));
  }
  const std::unordered_set<std::string_view> trained(data.training.sources.begin(),
                                                     data.training.sources.end());
  const auto seen = std::ranges::count_if(
      data.validation.sources, [&](const std::string& source) { return trained.contains(source); });
  if (seen > 0) {
    warnings.push_back(fmt::format(
        "the training data has {} of the {} validation sentences too, which flatters the "
        "validation loss",
        seen, data.validation.sources.size()));
  }
  return warnings;
}

}  // namespace

Index token_limit(const TrainSettings& settings) {
  if (settings.positions != "learned") return max_sentence_tokens;
  return std::min<Index>(max_sentence_tokens, settings.max_positions - 1);  // one is for <eos>
}

TrainingData load_data(const TrainSettings& settings) {
  Corpus training = read_training(settings);
  Corpus validation = read_validation(settings, training);
  TrainingData data{.tokenizer = make_tokenizer(settings, training)};
  data.training = encode(std::move(training), data.tokenizer, token_limit(settings));
  data.validation = encode(std::move(validation), data.tokenizer, token_limit(settings));
  data.warnings = find_warnings(settings, data);
  return data;
}

}  // namespace heed::seq2seq::detail
