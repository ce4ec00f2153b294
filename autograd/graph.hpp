// The graph behind a variable as plain data, to print or draw.
#pragma once

#include <string>
#include <vector>

#include "autograd/variable.hpp"

namespace heed {

struct GraphNode {
  std::string operation;  ///< "parameter" for a leaf
  Shape shape;
  std::vector<int> inputs;  ///< positions of earlier nodes; constants have no node
  std::string name;         ///< if it is among `names`
  Tensor value;             ///< likewise, since the graph itself keeps no values
  Tensor grad;              ///< after backward(), for a parameter or with retain_grad()
};

/// Every step that led to `output`, in the order computed. It works before and after backward().
std::vector<GraphNode> graph_of(const Variable& output, const NamedVariables& names = {});

/// The shapes of the parameters that output.backward() would give a gradient, other than `known`.
std::vector<Shape> other_parameters(const Variable& output, const std::vector<Variable>& known);

}  // namespace heed
