#include "viz/graph.hpp"

#include "viz/detail/scale.hpp"

namespace heed::viz {
namespace {

bool is_small(const Tensor& tensor) { return tensor.defined() && tensor.numel() <= 4; }

std::string numbers_of(const Tensor& tensor) {
  std::vector<std::string> numbers;
  for (const double value : tensor.to_vector()) numbers.push_back(detail::short_number(value));
  return tensor.dim() == 0 ? numbers[0] : fmt::format("[{}]", fmt::join(numbers, ", "));
}

Box box_of(const GraphNode& node) {
  const bool leaf = node.inputs.empty();
  Box box{.text = node.name.empty() ? node.operation : node.name};
  if (!leaf && !node.name.empty()) box.text += fmt::format(" = {}", node.operation);
  if (leaf) box.color = 0;
  if (!node.shape.empty()) box.detail += fmt::format("shape {}\n", node.shape);
  if (is_small(node.value)) box.detail += fmt::format("value {}\n", numbers_of(node.value));
  if (is_small(node.grad)) box.detail += fmt::format("grad {}\n", numbers_of(node.grad));
  return box;
}

}  // namespace

std::string graph_diagram(const std::vector<GraphNode>& graph, const DiagramOptions& options) {
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
  for (const GraphNode& node : graph) {
    for (const int input : node.inputs) arrows.push_back({input, static_cast<int>(boxes.size())});
    boxes.push_back(box_of(node));
  }
  return diagram(boxes, arrows, options);
}

}  // namespace heed::viz
