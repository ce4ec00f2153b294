#include "autograd/graph.hpp"

#include <unordered_map>
#include <unordered_set>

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

std::vector<Shape> other_parameters(const Variable& output, const std::vector<Variable>& known) {
  using detail::VariableAccess;
  if (!output.requires_grad()) return {};

  std::unordered_set<const detail::Node*> known_nodes;
  for (const Variable& variable : known) known_nodes.insert(VariableAccess::node(variable).get());
  std::vector<Shape> shapes;
  for (const detail::Node* node : detail::ancestry(*VariableAccess::node(output))) {
    if (node->is_parameter() && !known_nodes.contains(node)) shapes.push_back(node->shape);
  }
  return shapes;
}

}  // namespace heed
