#include "autograd/gradcheck.hpp"

#include <cmath>
#include <limits>

#include "autograd/ops.hpp"

namespace heed {
namespace {

using Function = std::function<Variable()>;
using Rows = std::vector<std::vector<double>>;

/// The index of element number `flat`, counting row after row.
std::vector<Index> index_of(Index flat, const Shape& shape) {
  std::vector<Index> index(shape.size());
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return index;
}

/// Puts the parameters' values and gradients back, however the check ends.
class Snapshot {
 public:
  explicit Snapshot(const NamedVariables& parameters) {
    for (const auto& [name, parameter] : parameters) {
      saved_.push_back({parameter, parameter.value().clone(), parameter.grad()});
    }
  }
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() {
    for (const auto& [parameter, value, grad] : saved_) {
      parameter.value().copy_(value);
      parameter.set_grad(grad);
    }
  }

 private:
  struct Entry {
    Variable parameter;
    Tensor value;
    Tensor grad;
  };
  std::vector<Entry> saved_;
};

/// For each parameter, a row for each output element: one backward pass gives one row.
std::vector<Rows> analytic_jacobians(const Function& function, const NamedVariables& parameters,
                                     const Shape& output_shape) {
  std::vector<Rows> jacobians(parameters.size());
  const Tensor chosen = zeros(output_shape, DType::float64);
  for (Index element = 0; element < chosen.numel(); ++element) {
    chosen.fill_(0);
    chosen.set_(index_of(element, output_shape), 1);
    for (const auto& [name, parameter] : parameters) parameter.zero_grad();
    if (const Variable output = function(); output.requires_grad()) output.backward(chosen);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Variable& parameter = parameters[i].second;
      jacobians[i].push_back(parameter.grad().defined() ? parameter.grad().to_vector()
                                                        : std::vector<double>(parameter.numel()));
    }
  }
  return jacobians;
}

/// How every output element moves with one element of x: a column of the Jacobian.
std::vector<double> central_difference(const Function& function, const Tensor& x,
                                       const std::vector<Index>& index, double step) {
  const NoGrad no_grad;
  const double centre = x.at(index);
  x.set_(index, centre + step);
  const Tensor above = function().value().clone();  // the output may be a view of x
  x.set_(index, centre - step);
  const Tensor slope = (above - function().value()) / (2 * step);
  x.set_(index, centre);
  return slope.to_vector();
}

void require_checkable(const NamedVariables& parameters, const GradcheckOptions& options) {
  if (!(options.step > 0 && options.rtol >= 0 && options.atol >= 0)) {
    throw Error(
        "gradcheck: got step {}, rtol {} and atol {}; the step must be positive and the "
        "tolerances not negative",
        options.step, options.rtol, options.atol);
  }
  if (!is_grad_enabled()) throw Error("gradcheck: cannot run under NoGrad");
  for (const auto& [name, parameter] : parameters) {
    if (!parameter.requires_grad()) throw Error("gradcheck: {} is not a parameter", name);
    if (parameter.dtype() != DType::float64) {
      throw Error("gradcheck: {} is {}. Convert the module with .to(DType::float64)", name,
                  parameter.dtype());
    }
    parameter.value().add_(zeros({}, DType::float64));  // refuses a view that cannot be written
  }
}

}  // namespace

GradcheckResult gradcheck(const Function& function, const NamedVariables& parameters,
                          const GradcheckOptions& options) {
  require_checkable(parameters, options);
  const Snapshot snapshot(parameters);
  const Shape output_shape = function().shape();
  const std::vector<Rows> jacobians = analytic_jacobians(function, parameters, output_shape);

  GradcheckResult worst;
  double worst_excess = -1;  // the error, in tolerances
  Index entries = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto& [name, parameter] = parameters[i];
    for (Index column = 0; column < parameter.numel(); ++column) {
      const std::vector<Index> index = index_of(column, parameter.shape());
      const std::vector<double> slopes =
          central_difference(function, parameter.value(), index, options.step);
      for (Index row = 0; row < std::ssize(slopes); ++row, ++entries) {
        const double analytic = jacobians[i][row][column];
        const double error = std::abs(analytic - slopes[row]);
        double excess =
            error == 0 ? 0 : error / (options.atol + options.rtol * std::abs(slopes[row]));
        if (std::isnan(excess)) excess = std::numeric_limits<double>::infinity();
        if (excess <= worst_excess) continue;
        worst_excess = excess;
        worst = {.passed = excess <= 1,
                 .input = name,
                 .input_index = index,
                 .output_index = index_of(row, output_shape),
                 .analytic = analytic,
                 .numeric = slopes[row],
                 .error = error};
      }
    }
  }
  if (entries == 0)
    throw Error("gradcheck: there is nothing to check; the inputs or output are empty");
  worst.entries = entries;
  return worst;
}

GradcheckResult gradcheck(const std::function<Variable(const std::vector<Variable>&)>& function,
                          const std::vector<Tensor>& inputs, const GradcheckOptions& options) {
  std::vector<Variable> copies;
  NamedVariables named;
  for (const Tensor& input : inputs) {
    copies.push_back(parameter(input.to(DType::float64).clone()));
    named.emplace_back(fmt::format("input {}", named.size()), copies.back());
  }
  return gradcheck([&] { return function(copies); }, named, options);
}

std::string to_string(const GradcheckResult& result) {
  const std::string output =
      result.output_index.empty() ? "" : fmt::format(", output {}", result.output_index);
  return fmt::format("{} at {} {}{}: backward gives {:.8g} and central differences give {:.8g}",
                     result.passed ? "passed; the worst entry is" : "FAILED", result.input,
                     result.input_index, output, result.analytic, result.numeric);
}

}  // namespace heed
