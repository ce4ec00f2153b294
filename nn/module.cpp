#include "nn/module.hpp"

#include <algorithm>
#include <unordered_set>

#include "autograd/detail/node.hpp"
#include "tensor/detail/checks.hpp"

namespace heed::nn {
namespace {

std::string joined(std::string_view path, std::string_view name) {
  return fmt::format("{}{}{}", path, path.empty() ? "" : ".", name);
}

Index count_numbers(const NamedVariables& parameters) {
  Index count = 0;
  for (const auto& [name, parameter] : parameters) count += parameter.numel();
  return count;
}

}  // namespace

struct Module::Node {
  std::string description;
  std::string path;
  NamedVariables parameters;
  std::vector<std::pair<std::string, std::shared_ptr<Node>>> children;

  void require_new_name(const std::string& name) const {
    const auto has_name = [&](const auto& part) { return part.first == name; };
    if (name.empty() || std::ranges::any_of(parameters, has_name) ||
        std::ranges::any_of(children, has_name)) {
      throw Error("{}: cannot register \"{}\"; each part needs a name of its own", description,
                  name);
    }
  }

  bool holds(const Node* other) const {
    return other == this || std::ranges::any_of(children, [&](const auto& child) {
             return child.second->holds(other);
           });
  }

  void move_to(const std::string& new_path) {
    path = new_path;
    for (const auto& [name, child] : children) child->move_to(joined(path, name));
  }

  void collect(const std::string& prefix, NamedVariables& found) const {
    for (const auto& [name, parameter] : parameters)
      found.emplace_back(joined(prefix, name), parameter);
    for (const auto& [name, child] : children) child->collect(joined(prefix, name), found);
  }

  NamedVariables distinct_parameters() const {
    NamedVariables found;
    collect("", found);
    std::unordered_set<const Tensor*> seen;  // handles to one parameter have the same value()
    NamedVariables distinct;
    for (auto& named : found) {
      if (seen.insert(&named.second.value()).second) distinct.push_back(std::move(named));
    }
    return distinct;
  }

  /// A line for this module and each one below it, with their parameter counts.
  void describe(const std::string& label, int depth,
                std::vector<std::pair<std::string, Index>>& lines) const {
    lines.emplace_back(std::string(2 * depth, ' ') + label + description,
                       count_numbers(distinct_parameters()));
    for (const auto& [name, child] : children) child->describe(name + ": ", depth + 1, lines);
  }
};

Module::Module(std::string description)
    : node_(std::make_shared<Node>(Node{.description = std::move(description)})) {}

const std::string& Module::path() const { return node_->path; }

Variable Module::register_parameter(const std::string& name, const Variable& value) {
  node_->require_new_name(name);
  const auto node = detail::VariableAccess::node(value);
  if (node && !node->is_parameter()) {
    throw Error(
        "{}: \"{}\" was computed from another parameter, by {}. To tie the two, register that "
        "parameter itself; for a new one, pass value().clone()",
        node_->description, name, node->operation);
  }
  node_->parameters.emplace_back(name, node ? value : parameter(value.value()));
  return node_->parameters.back().second;
}

void Module::adopt(const std::string& name, const Module& child) {
  node_->require_new_name(name);
  if (child.node_->holds(node_.get())) throw Error("{}: a module cannot hold itself", name);
  node_->children.emplace_back(name, child.node_);
  child.node_->move_to(joined(path(), name));
}

NamedVariables Module::named_parameters() const { return node_->distinct_parameters(); }

std::vector<Variable> Module::parameters() const {
  std::vector<Variable> found;
  for (const auto& [name, parameter] : named_parameters()) found.push_back(parameter);
  return found;
}

Index Module::parameter_count() const { return count_numbers(named_parameters()); }

NamedTensors Module::state_dict() const {
  NamedTensors state;
  for (const auto& [name, parameter] : named_parameters()) state[name] = parameter.value();
  return state;
}

void Module::load_state_dict(const NamedTensors& state) const {
  const NamedTensors own = state_dict();
  for (const auto& [name, value] : own) {
    const auto given = state.find(name);
    if (given == state.end()) throw Error("load_state_dict: the tensor {} is missing", name);
    detail::require_float("load_state_dict: " + name, given->second);
    if (given->second.shape() != value.shape()) {
      throw Error("load_state_dict: the tensor {} is {}, but the model needs {}", name,
                  given->second.shape(), value.shape());
    }
  }
  for (const auto& [name, value] : state) {
    if (!own.contains(name)) throw Error("load_state_dict: the model has no tensor {}", name);
  }
  for (const auto& [name, value] : own) value.copy_(state.at(name));
}

void Module::to(DType dtype) const {
  if (dtype != DType::float32 && dtype != DType::float64) {
    throw Error("to: parameters must be float32 or float64, not {}", dtype);
  }
  for (const Variable& parameter : parameters()) detail::VariableAccess::convert(parameter, dtype);
}

void Module::zero_grad() const {
  for (const Variable& parameter : parameters()) parameter.zero_grad();
}

void Module::trace(Context context, std::string_view name, const Variable& value) const {
  if (context.trace != nullptr) context.trace->add(joined(path(), name), value);
}

std::string to_string(const Module& module) {
  std::vector<std::pair<std::string, Index>> lines;
  module.node_->describe("", 0, lines);
  std::size_t width = 0;
  for (const auto& [text, count] : lines) width = std::max(width, text.size());
  std::string tree = fmt::format("{:<{}}  {:>10}", "module", width, "parameters");
  for (const auto& [text, count] : lines)
    tree += fmt::format("\n{:<{}}  {:>10}", text, width, count);
  return tree;
}

}  // namespace heed::nn
