// How an operation joins the graph. The library's own operations use nothing else, so yours can
// too:
//
//   Variable cube(const Variable& x) {
//     return record("cube", pow(x.value(), 3),
//                   {{x, [x = Saved(x)](const Tensor& grad) { return grad * 3 * pow(*x, 2); }}});
//   }
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "autograd/variable.hpp"

namespace heed {

/// A tensor that a derivative keeps from the forward pass. Reading it throws if it has been
/// overwritten since, because the gradient would be silently wrong.
class Saved {
 public:
  explicit Saved(Tensor tensor);
  explicit Saved(const Variable& variable) : Saved(variable.value()) {}

  const Tensor& operator*() const;
  const Tensor* operator->() const { return &**this; }

 private:
  Tensor tensor_;
  std::uint64_t version_;
};

/// An input of an operation, with the chain rule for it: from the gradient of the operation's
/// result to the gradient of this input. If the input was broadcast, the engine sums the gradient
/// back.
struct Edge {
  Variable input;
  std::function<Tensor(const Tensor& grad)> derivative;
};

/// `value` as a Variable that came from the operation `name`. Derivatives of inputs that need no
/// gradient are dropped at once, with whatever they saved.
Variable record(std::string_view name, Tensor value, std::vector<Edge> edges);

/// The same for derivatives that share work: one function returns a gradient for each input, in
/// order. For an input that needs none, it may return Tensor().
Variable record(std::string_view name, Tensor value, const std::vector<Variable>& inputs,
                std::function<std::vector<Tensor>(const Tensor& grad)> derivatives);

}  // namespace heed
