#include "seq2seq/detail/training_data.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "seq2seq/toy.hpp"
#include "seq2seq/translator.hpp"

namespace heed::seq2seq::detail {
namespace {

namespace fs = std::filesystem;
using text::Corpus;

constexpr Index toy_training_pairs = 20'000;
constexpr Index most_held_out = 500;  // unless --valid-size asks for more
constexpr std::size_t pairs_per_chunk = 1 << 14;

/// The result's layout starts with the names of its files.
Corpus read_files(const fs::path& source, const fs::path& target, const fs::path& pairs,
                  const TrainSettings& settings) {
  const text::CorpusOptions options = {.columns = pairs.empty() ? "" : settings.columns,
                                       .encoding = settings.encoding,
                                       .keep_wide_rows = settings.keep_wide_rows};
  Corpus corpus = pairs.empty() ? text::read_aligned(source, target, options)
                                : text::read_pairs(pairs, options);
  corpus.layout = pairs.empty() ? fmt::format("{} and {}", source.string(), target.string())
                                : fmt::format("{} ({})", pairs.string(), corpus.layout);
  return corpus;
}

Corpus read_training(const TrainSettings& settings) {
  if (settings.task.empty()) {
    return read_files(settings.source, settings.target, settings.pairs, settings);
  }
  Rng rng = rng_for(Purpose::toy_data, settings);
  return {.pairs = toy_pairs(toy_task(settings.task), toy_training_pairs, rng),
          .layout = fmt::format("the {} task", settings.task)};
}

/// Reads the validation files, or else moves some pairs out of `training`.
Corpus read_validation(const TrainSettings& settings, Corpus& training) {
  if (!settings.valid_source.empty() || !settings.valid_pairs.empty()) {
    return read_files(settings.valid_source, settings.valid_target, settings.valid_pairs, settings);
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

/// Only the training pairs are learnt from, or the validation pairs would not be unseen. Their text
/// is moved into the list of lines and back, so that it is never in memory twice.
text::Tokenizer make_tokenizer(const TrainSettings& settings, Corpus& training) {
  if (!settings.tokenizer.empty()) return text::Tokenizer::load(settings.tokenizer);
  std::vector<std::string> lines(2 * training.pairs.size());
  const auto swap_text = [&] {
    for (std::size_t i = 0; i < training.pairs.size(); ++i) {
      lines[2 * i].swap(training.pairs[i].source);
      lines[2 * i + 1].swap(training.pairs[i].target);
    }
  };
  swap_text();
  text::Tokenizer tokenizer = text::Tokenizer::learn(lines, settings.vocab_size);
  swap_text();
  return tokenizer;
}

Lengths lengths(const PackedPairs& pairs, Index (PackedPairs::*length_of)(std::size_t) const) {
  Lengths result;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Index length = (pairs.*length_of)(i);
    result.mean += static_cast<double>(length) / pairs.size();
    result.longest = std::max(result.longest, length);
  }
  return result;
}

/// The ids of each source and then its target. It frees their text, to make room for the ids.
std::vector<text::Ids> encode_chunk(std::span<text::SentencePair> pairs,
                                    const text::Tokenizer& tokenizer) {
  std::vector<std::string> lines;
  lines.reserve(2 * pairs.size());
  for (text::SentencePair& pair : pairs) {
    lines.push_back(std::move(pair.source));
    lines.push_back(std::move(pair.target));
  }
  return tokenizer.encode_lines(lines);
}

Dataset encode(Corpus corpus, const text::Tokenizer& tokenizer, Index limit) {
  Dataset data{.report = {.origin = corpus.layout, .skipped = std::move(corpus.skipped)}};
  for (std::span<text::SentencePair> rest = corpus.pairs; !rest.empty();) {
    const std::span chunk = rest.first(std::min(pairs_per_chunk, rest.size()));
    rest = rest.subspan(chunk.size());
    const std::vector<text::Ids> ids = encode_chunk(chunk, tokenizer);
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      const text::Ids& source = ids[2 * i];
      const text::Ids& target = ids[2 * i + 1];
      if (std::max(std::ssize(source), std::ssize(target)) > limit) {
        data.report.skipped.push_back({chunk[i].line, fmt::format("more than {} tokens", limit)});
        continue;
      }
      if (data.tokens.empty()) {
        data.report.first = {tokenizer.decode(source), tokenizer.decode(target), chunk[i].line};
      }
      data.tokens.push_back(source, target);
    }
  }
  if (data.tokens.empty() && !corpus.pairs.empty()) {
    throw Error(
        "every pair of {} has more than {} tokens on a side, which is the limit; split the "
        "text into sentences",
        corpus.layout, limit);
  }
  data.report.pairs = std::ssize(data.tokens);
  data.report.source = lengths(data.tokens, &PackedPairs::source_length);
  data.report.target = lengths(data.tokens, &PackedPairs::target_length);
  return data;
}

std::vector<std::string> decode_side(const Dataset& data, text::Ids text::TokenPair::* which,
                                     const text::Tokenizer& tokenizer) {
  std::vector<std::string> lines;
  lines.reserve(data.tokens.size());
  for (std::size_t i = 0; i < data.tokens.size(); ++i) {
    lines.push_back(tokenizer.decode(data.tokens[i].*which));
  }
  return lines;
}

/// How many validation pairs have a source that is also trained on.
Index count_seen(const TrainingData& data) {
  std::map<text::Ids, Index> unseen;
  for (std::size_t i = 0; i < data.validation.tokens.size(); ++i) {
    ++unseen[data.validation.tokens[i].source];
  }
  Index seen = 0;
  for (std::size_t i = 0; i < data.training.tokens.size() && !unseen.empty(); ++i) {
    if (const auto found = unseen.extract(data.training.tokens[i].source)) seen += found.mapped();
  }
  return seen;
}

/// Any large corpus has a few pairs that are misaligned, so fewer than 1 in 100 are passed over.
std::optional<std::string> cut_off_warning(const Dataset& data) {
  Index cut_off = 0;
  for (std::size_t i = 0; i < data.tokens.size(); ++i) {
    const Index allowed = default_max_length(data.tokens.source_length(i));
    if (data.tokens.target_length(i) + 1 > allowed) ++cut_off;
  }
  if (100 * cut_off < std::ssize(data.tokens)) return std::nullopt;
  return fmt::format(
      "{} of the {} targets are so much longer than their sources that translating would cut them "
      "off; give heed translate --max-length {}",
      cut_off, data.tokens.size(), data.report.target.longest + 1);
}

std::vector<std::string> find_warnings(const TrainSettings& settings, const TrainingData& data) {
  std::vector<std::string> warnings;
  if (settings.tokenizer.empty() && data.tokenizer.size() > settings.vocab_size) {
    warnings.push_back(fmt::format(
        "the vocabulary has {} tokens, more than --vocab-size {}: that many are needed for the {} "
        "reserved ids and the characters alone",
        data.tokenizer.size(), settings.vocab_size, text::reserved_ids));
  }
  if (const Index seen = count_seen(data); seen > 0) {
    warnings.push_back(fmt::format(
        "the training data has {} of the {} validation sentences too, which flatters the "
        "validation loss",
        seen, data.validation.tokens.size()));
  }
  if (const auto warning = cut_off_warning(data.training)) warnings.push_back(*warning);
  return warnings;
}

}  // namespace

std::vector<std::string> Dataset::sources(const text::Tokenizer& tokenizer) const {
  return decode_side(*this, &text::TokenPair::source, tokenizer);
}

std::vector<std::string> Dataset::targets(const text::Tokenizer& tokenizer) const {
  return decode_side(*this, &text::TokenPair::target, tokenizer);
}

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
