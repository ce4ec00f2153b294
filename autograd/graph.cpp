#include "autograd/graph.hpp"

#include <unordered_map>

#include "autograd/detail/node.hpp"

namespace heed {

std::vector<GraphNode> graph_of(const Variable& output, const NamedVariables& names) {
  using detail::VariableAccess;
  if (!output.requires_grad()) return {};

  std::vector<GraphNode> graph;
  std::unordered_map<const detail::Node*, int> positions;
  for (const detail::Node* node : detail::ancestry(*VariableAccess::node(output))) {
    positions[node] = static_cast<int>(graph.size());
    graph.push_back({.operation = node->operation, .shape = node->shape, .grad = node->grad});
    for (const auto& input : node->inputs) {
      if (input) graph.back().inputs.push_back(positions.at(input.get()));
    }
  }
  for (const auto& [name, variable] : names) {
    const auto found = positions.find(VariableAccess::node(variable).get());
    if (found == positions.end()) continue;
    graph[found->second].name = name;
    graph[found->second].value = variable.value();
  }
  return graph;
}

}  // namespace heed
