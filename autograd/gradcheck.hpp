// Checks derivatives against their definition: (f(x + h) − f(x − h)) / 2h.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "autograd/variable.hpp"

namespace heed {

/// An entry passes if |analytic − numeric| ≤ atol + rtol·|numeric|.
struct GradcheckOptions {
  double step = 1e-6;
  double rtol = 1e-5;
  double atol = 1e-7;
};

/// The verdict, with the entry of the Jacobian that is furthest out for its tolerance.
struct GradcheckResult {
  bool passed = true;
  Index entries = 0;  ///< how many were compared
  std::string input;  ///< "input 0", or a parameter's name
  std::vector<Index> input_index;
  std::vector<Index> output_index;
  double analytic = 0;  ///< from backward()
  double numeric = 0;   ///< from central differences
  double error = 0;     ///< |analytic − numeric|
};

/// Compares the derivative of every output element with respect to every input element. It works on
/// float64 copies of the inputs, since float32 would leave no correct digit in the difference.
GradcheckResult gradcheck(const std::function<Variable(const std::vector<Variable>&)>& function,
                          const std::vector<Tensor>& inputs, const GradcheckOptions& options = {});

/// The same for a function of float64 parameters, such as a module's named_parameters(). Their
/// values and gradients are as before when it returns.
GradcheckResult gradcheck(const std::function<Variable()>& function,
                          const NamedVariables& parameters, const GradcheckOptions& options = {});

/// One line with the verdict, the place, and both values.
std::string to_string(const GradcheckResult& result);

}  // namespace heed
