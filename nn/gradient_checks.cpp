#include "nn/gradient_checks.hpp"

#include <utility>

#include "nn/detail/gradient_checks.hpp"

namespace heed::nn {

GradcheckResult GradientCheck::run(const GradcheckOptions& options) const {
  std::vector<Variable> variables;
  NamedVariables named = parameters;
  for (const Tensor& input : inputs) {
    named.emplace_back(fmt::format("input {}", variables.size()), parameter(input));
    variables.push_back(named.back().second);
  }
  return gradcheck([&] { return function(variables); }, named, options);
}

std::vector<GradientCheck> gradient_checks() {
  std::vector<GradientCheck> checks;
  for (const auto list : {detail::operation_checks, detail::formula_checks,
                          detail::language_model_formula_checks, detail::module_checks}) {
    for (GradientCheck& check : list()) checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace heed::nn
