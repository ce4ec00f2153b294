#include "seq2seq/explain.hpp"

#include <cmath>

#include "tensor/ops.hpp"
#include "tests/support.hpp"

using namespace heed;
using namespace heed::seq2seq;

namespace {

Translator untrained(nn::Norm norm = nn::Norm::post) {
  const auto tokenizer = text::Tokenizer::learn({"low lower lowest", "low slower"}, 275);
  Rng rng(1);
  const nn::TransformerConfig config{.vocab_size = tokenizer.size(),
                                     .d_model = 8,
                                     .heads = 2,
                                     .d_ff = 16,
                                     .encoder_layers = 1,
                                     .decoder_layers = 2,
                                     .norm = norm};
  return Translator(Model{nn::Transformer(config, rng), tokenizer});
}

}  // namespace

TEST_CASE("an explanation is of the translation that the translator gives") {
  const Translator translator = untrained();
  const Explanation explanation = explain(translator, "  low lower ", {.beam = 3, .alpha = 0.5});
  CHECK(explanation.sentence == "low lower");
  CHECK(translator.decode(explanation.target_out) ==
        translator.translate("low lower", {.beam = 3, .alpha = 0.5}));
  CHECK(translator.decode(explanation.greedy.tokens) ==
        translator.translate("low lower", {.beam = 1}));
  CHECK(explanation.search.hypotheses.size() == 3);
  CHECK(explanation.search.tree.size() >= explanation.target_out.size());

  text::Ids merged = explanation.merges.steps.back().ids;
  merged.push_back(text::eos_id);
  CHECK(explanation.source == merged);
}

TEST_CASE("the traced pass gives the winner the log-probability that the cached search gave it") {
  for (const nn::Norm norm : {nn::Norm::post, nn::Norm::pre}) {
    const Explanation explanation = explain(untrained(norm), "low slower");
    double total = 0;
    for (Index step = 0; step < std::ssize(explanation.target_out); ++step) {
      total += explanation.log_probs.at({step, explanation.target_out[step]});
    }
    CHECK(total == doctest::Approx(explanation.search.hypotheses[0].log_prob).epsilon(1e-5));
  }
}

TEST_CASE("an explanation's weights follow from its queries and keys") {
  const Explanation explanation = explain(untrained(), "lowest");
  const auto traced = [&](const std::string& part) {
    return explanation.trace["decoder.layers.1.cross_attention." + part].value();
  };
  CHECK(traced("weights").shape() ==
        Shape{1, 2, std::ssize(explanation.target_in), std::ssize(explanation.source)});
  const Tensor scores = matmul(traced("query"), transpose(traced("key"))) / std::sqrt(4.0);
  CHECK(allclose(traced("weights"), softmax(scores), 1e-4, 1e-6));
}

TEST_CASE("an empty sentence, and one too long to explain, are refused") {
  const Translator translator = untrained();
  CHECK_ERROR(explain(translator, " "), "empty");
  CHECK_ERROR(explain(translator, std::string(100, '?')), "101 tokens, but at most 100");
}
