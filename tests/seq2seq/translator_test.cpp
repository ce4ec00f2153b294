#include "seq2seq/translator.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "autograd/modes.hpp"
#include "tensor/ops.hpp"
#include "tensor/threads.hpp"
#include "tests/seq2seq/models.hpp"

using namespace heed;
using namespace heed::seq2seq;
using namespace heed::testing;
using doctest::Approx;

namespace {

/// Digits between spaces, of every length from 1 to 20 in turn.
std::vector<std::string> digit_lines(int count) {
  Rng rng(7);
  std::vector<std::string> lines;
  for (int line = 0; line < count; ++line) {
    std::vector<Index> digits(1 + line * 7 % 20);
    for (Index& digit : digits) digit = rng.integer(0, 10);
    lines.push_back(fmt::format("{}", fmt::join(digits, " ")));
  }
  return lines;
}

bool identical(const text::SearchResult& a, const text::SearchResult& b) {
  return std::ranges::equal(a.hypotheses, b.hypotheses, [](const auto& x, const auto& y) {
    return x.tokens == y.tokens && x.log_prob == y.log_prob;
  });
}

/// Puts the thread count back at the end of a test.
struct Threads {
  int before = get_num_threads();
  ~Threads() { set_num_threads(before); }
};

/// A model that says `token` at every step, whatever it reads: its last norm gives all ones, and
/// only that token's embedding is not zero.
Model model_that_says(int token, double strength = 10) {
  nn::TransformerConfig config = small_config;
  config.norm = nn::Norm::pre;
  const Model model = untrained_model(config);
  const NamedTensors weights = model.transformer.state_dict();
  weights.at("decoder.norm.weight").fill_(0);
  weights.at("decoder.norm.bias").fill_(1);
  weights.at("embedding.weight").fill_(0);
  select(weights.at("embedding.weight"), 0, token).fill_(strength);
  return model;
}

constexpr int byte_token(int byte) { return 3 + byte; }

}  // namespace

TEST_CASE("a format-1 model gives the translations and scores that PyTorch gets from it") {
  const Translator translator(reverse_model);
  CHECK(translator.translate_batch({"3 1 4 1 5", "2 7 1 8 2 8 1 8 2 8", "6", "ab 12"}) ==
        std::vector<std::string>{"5 1 4 1 3", "8 2 8 1 8 2 8 1 7 2", "6", "1 1 1"});
  CHECK(std::abs(translator.score("3 1 4 1 5", "5 1 4 1 3") - -0.000159) < 1e-5);
  CHECK(std::abs(translator.score("3 1 4 1 5", "3 1 4 1 5") - -27.017490) < 0.002);
  CHECK(std::abs(translator.score("ab 12", "é") - -66.456116) < 0.002);
}

TEST_CASE("search on the cache finds what search on the whole prefix finds") {
  std::vector<nn::TransformerConfig> configs(4, small_config);
  configs[1].norm = nn::Norm::pre;
  configs[2].causal_mask = false;
  configs[3].positions = nn::Positions::learned;
  configs[3].max_positions = 9;
  const TranslateOptions options = {.beam = 3, .n_best = 3};
  for (const nn::TransformerConfig& config : configs) {
    const Model model = untrained_model(config);
    model.transformer.to(DType::float64);  // so that rounding cannot settle a near tie
    const Translator translator(model);
    const std::vector sources = {translator.encode("a dog"), translator.encode("a cat and a dog")};
    const std::vector<text::SearchResult> found = translator.search_batch(sources, options);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const text::SearchResult plain = text::beam_search(
          translator.next_token(sources[i]), translator.search_options(sources[i], options));
      REQUIRE(found[i].hypotheses.size() == 3);
      for (int rank = 0; rank < 3; ++rank) {
        CHECK(found[i].hypotheses[rank].tokens == plain.hypotheses[rank].tokens);
        CHECK(found[i].hypotheses[rank].score ==
              Approx(plain.hypotheses[rank].score).epsilon(1e-9));
      }
    }
  }
}

TEST_CASE(
    "a sentence gets the same result, bit for bit, in any batch and on any number of threads") {
  const Threads threads;
  const Translator translator(reverse_model);
  std::vector<text::Ids> sources;
  std::vector<text::TokenPair> pairs;
  for (const std::string& line : digit_lines(24)) sources.push_back(translator.encode(line));
  pairs.reserve(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) pairs.push_back({sources[i], sources[i / 2]});

  set_num_threads(1);
  std::vector<text::SearchResult> alone;
  std::vector<double> scores_alone;
  for (const text::TokenPair& pair : pairs) {
    alone.push_back(translator.search(pair.source, {.n_best = 5}));
    scores_alone.push_back(translator.score_batch({pair}).front());
  }
  for (const int count : {1, 3}) {
    set_num_threads(count);
    CHECK(translator.score_batch(pairs) == scores_alone);
    for (const int batch_size : {1, 5, 100}) {
      const auto found = translator.search_batch(sources, {.n_best = 5, .batch_size = batch_size});
      CHECK(std::ranges::equal(found, alone, identical));
    }
  }
}

TEST_CASE("threads can share a Translator") {
  const Translator translator(reverse_model);
  const std::vector<std::string> lines = digit_lines(10);
  std::vector<std::vector<std::string>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& result : results) {
    threads.emplace_back([&] { result = translator.translate_batch(lines); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const auto& result : results) CHECK(result == translator.translate_batch(lines));
  CHECK(is_grad_enabled());
}

TEST_CASE("a hypothesis's log-probability is the score of that pair, and alpha only divides it") {
  const Translator translator(reverse_model);
  const text::Ids source = translator.encode("5 8 0 2 6");
  const auto found = translator.search(source, {.alpha = 0.5, .n_best = 4}).hypotheses;
  REQUIRE(found.size() == 4);
  for (const text::Hypothesis& hypothesis : found) {
    const double score = translator.score_batch({{source, hypothesis.tokens}}).front();
    CHECK(hypothesis.log_prob == Approx(score).epsilon(1e-4));
    CHECK(hypothesis.score ==
          Approx(score / std::sqrt(hypothesis.tokens.size() + 1)).epsilon(1e-4));
  }
}

TEST_CASE("the next-token function gives a distribution, and outlives its Translator") {
  text::Ids source;
  text::NextToken next;
  {
    const Translator translator(reverse_model);
    source = translator.encode("3 1 4");
    next = translator.next_token(source);
  }
  CHECK(sum(exp(next({}))).item() == Approx(1));
  CHECK(argmax(next({source[2], source[1], source[0]}), -1).item() == text::eos_id);
  CHECK(argmax(next({source[2]}), -1).item() == source[1]);
}

TEST_CASE("the recorded tree leads from the winner's <eos> back through its tokens") {
  const Translator translator(reverse_model);
  const text::Ids source = translator.encode("3 1 4");
  CHECK(translator.search(source).tree.empty());
  const auto tree = translator.search(source, {.beam = 2, .record_tree = true}).tree;
  REQUIRE(tree.size() >= 4);
  text::Ids backwards;
  for (int step = 3, node = 0; step >= 0; node = tree[step--][node].parent) {
    backwards.push_back(tree[step][node].token);
  }
  CHECK(backwards == text::Ids{text::eos_id, source[0], source[1], source[2]});
}

TEST_CASE("empty sentences keep their places, and others are cleaned") {
  const Translator translator(reverse_model);
  CHECK(translator.translate_batch({"1 2 3 4", "", " \t", "\xEF\xBB\xBF 5 6 7 8\r"}) ==
        std::vector<std::string>{"4 3 2 1", "", "", "8 7 6 5"});
  CHECK(translator.translate_batch({}).empty());
  CHECK(translator.score_batch({}).empty());
  CHECK(translator.encode("e\xCC\x81") == translator.encode("é"));
  CHECK(std::isfinite(translator.score("", "")));
}

TEST_CASE("an output ends at 2 × source tokens + 10, and has no <pad>, <bos> or first <eos>") {
  const text::Ids source = {270, 271, 272};
  const auto output = [&](int token) {
    return Translator(model_that_says(token)).search(source, {.beam = 1}).hypotheses[0].tokens;
  };
  CHECK(output(byte_token('x')) == text::Ids(16, byte_token('x')));
  CHECK(output(text::eos_id).size() == 1);
  for (const int banned : {text::pad_id, text::bos_id}) {
    CHECK(std::ranges::min(output(banned)) > text::eos_id);
  }
}

TEST_CASE("a translation is one line of UTF-8, whatever the model emits") {
  const auto output = [](int byte) {
    return Translator(model_that_says(byte_token(byte))).translate("a", {.beam = 1});
  };
  for (const unsigned char control : {'\n', '\r', '\t', '\x1b', '\0'})
    CHECK(output(control) == std::string(12, ' '));
  CHECK(output(0xFF) == fmt::format("{:�<12}", ""));
}

TEST_CASE("a model whose numbers overflow is an error, not an empty translation") {
  const Translator translator(model_that_says(byte_token('x'), 3e38));
  CHECK_ERROR(translator.translate("a"), "overflow");
  CHECK_ERROR(translator.score("a", "a"), "overflow");
}

TEST_CASE("a sentence or an option past its limit is refused") {
  const Translator translator(reverse_model);
  const std::string longest = fmt::format("{}", fmt::join(std::vector(1024, 7), " "));
  CHECK(translator.encode(longest).size() == max_sentence_tokens);
  CHECK_ERROR(translator.translate(longest + " 7"), "1025 tokens, but the limit is 1024");
  CHECK_ERROR(translator.translate_batch({"1", longest + " 7"}), "sentences[1]");
  CHECK_ERROR(translator.score("1", longest + " 7"), "the limit is 1024");
  CHECK_ERROR(translator.translate("\xFF"), "UTF-8");
  CHECK_ERROR(translator.translate("1", {.beam = 0}), "beam must be from 1 to 1000, but is 0");
  CHECK_ERROR(translator.translate("1", {.beam = 1001}), "but is 1001");
  CHECK_ERROR(translator.translate("1", {.batch_size = 0}), "batch_size");
  CHECK_ERROR(translator.translate("1", {.alpha = -1}), "alpha");
  CHECK_ERROR(translator.search({text::pad_id}), "the id 0");
  CHECK_ERROR(translator.next_token({9999}), "the id 9999");
  CHECK_ERROR(Translator({untrained_model().transformer, text::Tokenizer::learn({"x"}, 300)}),
              "the tokenizer has 261 tokens");

  nn::TransformerConfig config = small_config;
  config.positions = nn::Positions::learned;
  config.max_positions = 4;
  CHECK_ERROR(Translator(untrained_model(config)).translate("a a a a"), "the limit is 3");
}

TEST_CASE("under PlainForms, every thread that translates runs the plain forms") {
  const Translator translator(reverse_model);
  const int threads_before = get_num_threads();
  const auto scores_on = [&](int threads) {
    set_num_threads(threads);
    std::vector<text::Ids> sources;
    for (const std::string& line : digit_lines(24)) sources.push_back(translator.encode(line));
    std::vector<double> scores;
    for (const auto& found : translator.search_batch(sources, {.beam = 2, .batch_size = 2})) {
      scores.push_back(found.hypotheses.front().score);
    }
    return scores;
  };
  const std::vector<double> fused = scores_on(1);
  const nn::PlainForms plain;
  const std::vector<double> alone = scores_on(1);
  CHECK(alone != fused);  // they round differently, or this test could not fail
  CHECK(scores_on(4) == alone);
  set_num_threads(threads_before);
}
