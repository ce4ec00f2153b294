#include "tests/nn/reference.hpp"

#include "optim/adam.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("ten Adam steps on a Transformer give PyTorch's losses and weights") {
  for (const nn::Norm norm : {nn::Norm::post, nn::Norm::pre}) {
    for (const bool fused : {true, false}) {
      CAPTURE(norm);
      CAPTURE(fused);
      const Reference reference(norm);
      optim::Adam adam(reference.model.parameters(), {.lr = 0.01, .fused = fused});
      for (const double expected : reference.tensors.at("losses").to_vector()) {
        nn::Trace trace;
        adam.zero_grad();
        const Variable loss = reference.loss({.trace = fused ? nullptr : &trace});
        CHECK(std::abs(loss.item() - expected) < 1e-12);
        loss.backward();
        adam.step();
      }
      for (const auto& [name, weight] : reference.model.named_parameters()) {
        // A key's bias adds one number to all of a query's scores, which softmax ignores. So its
        // gradient is only rounding, below 1e-16, and ten steps of lr / ε make that 1e-8.
        const double tolerance = name.ends_with("key.bias") ? 1e-8 : 1e-11;
        const Tensor& trained = reference.tensors.at("trained." + name);
        CHECK_MESSAGE(difference(weight.value(), trained) < tolerance, name);
      }
    }
  }
}
