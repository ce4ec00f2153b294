// The checks of `heed gradcheck`, and the same again on strided and broadcast inputs.
#include "autograd/ops.hpp"
#include "nn/gradient_checks.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;
using nn::GradientCheck;

namespace {

void check_passes(const GradientCheck& check) {
  const GradcheckResult result = check.run();
  CHECK_MESSAGE(result.passed, check.name, ": ", to_string(result));
}

}  // namespace

TEST_CASE("every operation and module passes the gradient check") {
  for (const GradientCheck& check : nn::gradient_checks()) check_passes(check);
}

TEST_CASE("they pass on inputs that are not contiguous") {
  for (const Layout layout : {Layout::transposed, Layout::gapped, Layout::reversed}) {
    CAPTURE(layout);
    for (GradientCheck& check : nn::gradient_checks()) {
      if (check.inputs.empty()) continue;
      for (Tensor& input : check.inputs) input = laid_out(input, layout);
      check.parameters.clear();  // their derivatives are those of the test above
      check_passes(check);
    }
  }
}

TEST_CASE("they pass on inputs that are broadcast along their first or last axis") {
  for (const int axis : {0, -1}) {
    CAPTURE(axis);
    for (const GradientCheck& whole : nn::gradient_checks()) {
      if (whole.inputs.empty()) continue;
      GradientCheck check = {.name = whole.name};
      for (const Tensor& input : whole.inputs) {
        check.inputs.push_back(slice(input, axis, 0, 1).clone());
      }
      check.function = [&](std::vector<Variable> inputs) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          inputs[i] = broadcast_to(inputs[i], whole.inputs[i].shape());
        }
        return whole.function(inputs);
      };
      check_passes(check);
    }
  }
}
