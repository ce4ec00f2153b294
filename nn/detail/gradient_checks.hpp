// A small case for every operation and module, which `heed gradcheck` and the tests both run.
// A new operation or module gets a line in the matching list.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "autograd/gradcheck.hpp"

namespace heed::detail {

struct GradientCheck {
  std::string name;
  std::vector<Tensor> inputs;  ///< float64
  std::function<Variable(const std::vector<Variable>&)> function;
  NamedVariables parameters = {};  ///< of the module that the function calls

  /// Checks the derivatives for the inputs, with the strides that they have, and the parameters.
  GradcheckResult run(const GradcheckOptions& options = {}) const;
};

/// The operations of autograd/ops.hpp.
std::vector<GradientCheck> operation_checks();
/// The formulas of nn/ and their fused forms.
std::vector<GradientCheck> formula_checks();
/// The modules, up to a whole Transformer, each with a trace (plain) and without (fused).
std::vector<GradientCheck> module_checks();

}  // namespace heed::detail
