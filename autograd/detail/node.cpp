#include "autograd/detail/node.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_set>

#include "tensor/ops.hpp"

namespace heed::detail {
namespace {

std::atomic<std::uint64_t> nodes_made = 0;

}  // namespace

Node::Node(std::string_view name, const Tensor& value)
    : operation(name),
      module(Scope::current()),
      order(nodes_made++),
      shape(value.shape()),
      dtype(value.dtype()) {}

Node::~Node() {
  // Left to itself each node would destroy its inputs, and a long chain would overflow the stack.
  // So the outermost destructor keeps a list, and those that it sets off only add to the list.
  thread_local std::vector<std::shared_ptr<Node>>* waiting = nullptr;
  if (waiting != nullptr) {
    std::ranges::move(inputs, std::back_inserter(*waiting));
    return;
  }
  waiting = &inputs;
  derivatives = nullptr;  // a user's may hold the inputs too, which would keep them off the list
  while (!inputs.empty()) {
    const std::shared_ptr<Node> input = std::move(inputs.back());
    inputs.pop_back();
  }
  waiting = nullptr;
}

std::vector<Node*> ancestry(Node& root) {
  std::vector<Node*> found = {&root};
  std::unordered_set<const Node*> seen = {&root};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const std::shared_ptr<Node>& input : found[next]->inputs) {
      if (input && seen.insert(input.get()).second) found.push_back(input.get());
    }
  }
  std::ranges::sort(found, {}, &Node::order);
  return found;
}

void require_finite(const Tensor& x, std::string_view what) {
  if (all(isfinite(x))) return;
  const Index first = argmax(reshape(!isfinite(x), {-1}).to(DType::int32), 0).item();
  throw Error("{} is not finite: element {} of {} is {}", what, first, x.shape(),
              select(reshape(x, {-1}), 0, first));
}

}  // namespace heed::detail
