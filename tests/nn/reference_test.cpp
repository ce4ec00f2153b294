#include "tests/nn/reference.hpp"

using namespace heed;
using namespace heed::nn;
using namespace heed::testing;

namespace {

void check_against_pytorch(const Reference& reference, Context context, double tolerance) {
  const NamedTensors& expected = reference.tensors;
  const Variable logits = reference.model(expected.at("source"), expected.at("target_in"), context);
  CHECK(difference(logits.value(), expected.at("logits")) < tolerance);

  reference.model.zero_grad();
  const Variable loss = reference.loss(context);
  CHECK(difference(loss.value(), expected.at("loss")) < tolerance);
  loss.backward();
  for (const auto& [name, weight] : reference.model.named_parameters()) {
    CHECK_MESSAGE(difference(weight.grad(), expected.at("gradient." + name)) < tolerance, name);
  }
}

}  // namespace

TEST_CASE("the logits, the loss and every gradient equal PyTorch's, plain and fused") {
  for (const Norm norm : {Norm::post, Norm::pre}) {
    const Reference reference(norm);
    for (const DType dtype : {DType::float64, DType::float32}) {
      INFO(fmt::format("{}-norm in {}", norm == Norm::pre ? "pre" : "post", dtype));
      reference.model.to(dtype);
      Trace trace;
      check_against_pytorch(reference, {.trace = &trace}, rounding(dtype));
      check_against_pytorch(reference, {}, rounding(dtype));
    }
  }
}
