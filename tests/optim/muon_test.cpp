#include "optim/muon.hpp"

#include <string>
#include <vector>

#include "nn/gru.hpp"
#include "nn/transformer.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("five steps of Muon give PyTorch's weights") {
  // Written by tests/reference/make_muon_reference.py.
  const NamedTensors reference = load_safetensors(HEED_TEST_DATA "/reference-muon.safetensors");
  const std::vector<std::string> names = {"wide", "tall", "square", "bias"};
  const std::vector<double> rates = {0.02, 0.04, 0.03, 0.02, 0.01};
  for (const DType dtype : float_dtypes) {
    std::vector<Variable> weights;
    weights.reserve(names.size());
    for (const std::string& name : names) {
      weights.push_back(parameter(reference.at("initial." + name).to(dtype).clone()));
    }
    optim::Muon muon({weights[0], weights[1], weights[2]}, {weights[3]});
    for (Index step = 0; step < std::ssize(rates); ++step) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        weights[i].set_grad(select(reference.at("gradients." + names[i]), 0, step).to(dtype));
      }
      muon.set_lr(rates[step]);
      muon.step();
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      CAPTURE(names[i]);
      const Tensor trained = weights[i].value().to(DType::float64);
      CHECK(difference(trained, reference.at("float64." + names[i])) < rounding(dtype));
      // bfloat16 keeps 8 bits, so as PyTorch runs it, the way travelled agrees to about 1%.
      const double travelled = norm(trained - reference.at("initial." + names[i])).item();
      CHECK(norm(trained - reference.at("bfloat16." + names[i])).item() < 0.02 * travelled);
    }
  }
}

TEST_CASE("Muon takes a model's weight matrices, and leaves its tables and vectors to AdamW") {
  Rng rng(1);
  const nn::Transformer model({.vocab_size = 5,
                               .d_model = 4,
                               .heads = 2,
                               .d_ff = 6,
                               .encoder_layers = 1,
                               .decoder_layers = 1,
                               .positions = nn::Positions::learned},
                              rng);
  CHECK(model.weight_matrices().size() == 3 * 4 + 2 * 2);  // three attentions, two feed-forwards
  CHECK(nn::GRU(2, 3, rng).weight_matrices().size() == 2);

  const optim::Muon muon(model);
  CHECK(muon.parameters().size() == model.parameters().size());
  Index by_muon = 0;
  for (const auto& [name, tensor] : muon.state_dict()) {
    if (!name.starts_with("adamw.")) by_muon += tensor.numel();
  }
  CHECK(by_muon == 12 * 4 * 4 + 4 * 4 * 6);
}

TEST_CASE("with a gradient of zero, Muon only decays the weight") {
  const Variable w = parameter(ones({2, 3}));
  optim::Muon muon({w}, {}, {.lr = 0.5, .weight_decay = 0.5});
  w.set_grad(zeros({2, 3}));
  muon.step();
  CHECK(equal(w.value(), full({2, 3}, 0.75)));
}

TEST_CASE("Muon refuses a vector as a matrix, a parameter in both lists and bad options") {
  const Variable w = parameter(ones({2, 2}));
  CHECK_ERROR(optim::Muon({parameter(ones({2}))}, {w}), "is not a matrix");
  CHECK_ERROR(optim::Muon({w}, {w}), "are the same");
  CHECK_ERROR(optim::Muon({w}, {}, {.momentum = 1}), "momentum");
  CHECK_ERROR(optim::Muon({w}, {}, {.iterations = 0}), "iterations");
}
