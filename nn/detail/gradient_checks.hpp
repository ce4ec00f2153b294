// The lists that make up nn::gradient_checks().
// A new operation or module gets a line in the matching list.
#pragma once

#include <vector>

#include "nn/gradient_checks.hpp"

namespace heed::detail {

using nn::GradientCheck;

/// The operations of autograd/ops.hpp.
std::vector<GradientCheck> operation_checks();
/// The formulas of nn/ and their fused forms.
std::vector<GradientCheck> formula_checks();
/// Those that only language models use.
std::vector<GradientCheck> language_model_formula_checks();
/// The modules, up to a whole Transformer, each in its plain and its fused form.
std::vector<GradientCheck> module_checks();

}  // namespace heed::detail
