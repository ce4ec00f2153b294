// The picture of an autograd graph.
#pragma once

#include <string>
#include <vector>

#include "autograd/graph.hpp"
#include "viz/diagram.hpp"

namespace heed::viz {

/// A box for each step, with its value and gradient where known, and the shape of a large tensor:
///   save("graph.svg", graph_diagram(graph_of(loss, {{"w", w}, {"loss", loss}})));
std::string graph_diagram(const std::vector<GraphNode>& graph, const DiagramOptions& options = {});

}  // namespace heed::viz
