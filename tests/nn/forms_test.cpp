// Which form runs when.
#include <set>
#include <string>
#include <thread>

#include "autograd/graph.hpp"
#include "nn/fused/fused.hpp"
#include "nn/gru_encoder_decoder.hpp"
#include "nn/transformer.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using Operations = std::set<std::string>;

/// The names under which nn/fused/ records its operations.
Operations every_fused_operation() {
  return {"attention", "cross_entropy", "dropout", "layer_norm", "linear", "linear_relu"};
}

Operations fused_operations_in(const Variable& result) {
  const Operations fused = every_fused_operation();
  Operations found;
  for (const GraphNode& node : graph_of(result)) {
    if (fused.contains(node.operation)) found.insert(node.operation);
  }
  return found;
}

nn::Transformer one_layer_model() {
  Rng rng(1);
  return {{.vocab_size = 5,
           .d_model = 4,
           .heads = 2,
           .d_ff = 6,
           .encoder_layers = 1,
           .decoder_layers = 1},
          rng};
}

Tensor two_sentences() { return from_ints({3, 4, 2, 4, 2, 0}, {2, 3}); }

Variable loss_with_dropout(const nn::Transformer& model, nn::Trace* trace = nullptr) {
  Rng dropout(2);
  const Tensor ids = two_sentences();
  return model.loss(ids, ids, ids, {}, {.dropout = &dropout, .trace = trace});
}

}  // namespace

TEST_CASE("a pass runs every fused form, but none under PlainForms or with a trace") {
  const nn::Transformer model = one_layer_model();
  const Variable fused = loss_with_dropout(model);
  CHECK(fused_operations_in(fused) == every_fused_operation());

  nn::Trace trace;
  const Variable traced = loss_with_dropout(model, &trace);
  CHECK(fused_operations_in(traced).empty());
  CHECK(trace["logits"].shape() == Shape{2, 3, 5});

  const nn::PlainForms plain_forms;
  const Variable plain = loss_with_dropout(model);
  CHECK(fused_operations_in(plain).empty());
  CHECK(same_bits(plain.value(), traced.value()));
  CHECK(plain.item() == doctest::Approx(fused.item()));
}

TEST_CASE("PlainForms also reaches the logits, a beam's step and the GRU") {
  const nn::Transformer model = one_layer_model();
  const Tensor ids = two_sentences();
  const nn::PlainForms plain;
  CHECK(fused_operations_in(model(ids, ids)).empty());

  nn::DecoderCache cache = model.start(model.encode(ids));
  cache.reorder({0, 0, 1});
  CHECK(fused_operations_in(model.step(from_ints({1, 1, 1}, {3, 1}), cache)).empty());

  Rng rng(1);
  const nn::GRUEncoderDecoder recurrent(
      {.vocab_size = 5, .embedding_size = 2, .hidden_size = 3, .attention = true}, rng);
  CHECK(fused_operations_in(recurrent(ids, ids)).empty());
}

TEST_CASE("PlainForms nests, ends with its scope and holds on its own thread alone") {
  {
    const nn::PlainForms outer;
    {
      const nn::PlainForms inner;
    }
    CHECK(nn::is_plain());
    bool elsewhere = true;
    std::thread([&] { elsewhere = nn::is_plain(); }).join();
    CHECK_FALSE(elsewhere);
  }
  CHECK_FALSE(nn::is_plain());
}

TEST_CASE("the causal mask's view of one row equals its definition") {
  const nn::PlainForms plain;
  CHECK(nn::causal_mask(2, 1).to_ints() == Ints{1, 1, 0, 1, 1, 1});
  for (const Index length : {0, 1, 2, 5}) {
    for (const Index past : {0, 1, 3}) {
      CHECK(equal(nn::causal_mask(length, past), nn::fused::causal_mask(length, past)));
    }
  }
  CHECK_ERROR(nn::causal_mask(-1), "negative");
}

TEST_CASE("with any one parameter left unfrozen, it gets the same gradient as before") {
  const nn::Transformer model = one_layer_model();
  loss_with_dropout(model).backward();
  NamedTensors expected;
  for (const auto& [name, weight] : model.named_parameters()) expected[name] = weight.grad();
  for (const auto& [name, weight] : model.named_parameters()) {
    model.freeze();
    weight.unfreeze();
    loss_with_dropout(model).backward();
    CHECK_MESSAGE(same_bits(weight.grad(), expected.at(name)), name);
  }
}
