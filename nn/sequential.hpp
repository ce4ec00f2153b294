#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "nn/masks.hpp"
#include "nn/module.hpp"

namespace heed::nn {

/// Layers applied one after another: Sequential(Linear(2, 8, rng), ReLU(), Linear(8, 1, rng)).
/// A layer is a module or any function, taking a Variable and perhaps a Context. One that has an
/// optional mask before its Context, as EncoderLayer does, gets the Context and no mask.
class Sequential : public Module {
 public:
  template <class... Layers>
  explicit Sequential(Layers... layers) : Module("Sequential") {
    (append(std::move(layers)), ...);
  }

  template <class Layer>
  void append(Layer layer) {
    const Scope scope = enter();
    if constexpr (std::derived_from<Layer, Module>) {
      register_module(std::to_string(layers_->size()), layer);
    }
    if constexpr (std::invocable<Layer, Variable, Context>) {
      layers_->emplace_back(std::move(layer));
    } else if constexpr (std::invocable<Layer, Variable> &&
                         std::invocable<Layer, Variable, Mask, Context>) {
      layers_->emplace_back([layer = std::move(layer)](const Variable& x, Context context) {
        return layer(x, Mask(), context);
      });
    } else {
      layers_->emplace_back(
          [layer = std::move(layer)](const Variable& x, Context) { return layer(x); });
    }
  }

  Variable operator()(Variable x, Context context = {}) const {
    const Scope scope = enter();
    for (const auto& layer : *layers_) x = layer(x, context);
    return x;
  }

 private:
  using Functions = std::vector<std::function<Variable(const Variable&, Context)>>;
  std::shared_ptr<Functions> layers_ = std::make_shared<Functions>();  // copies share them
};

struct ReLU : Module {
  ReLU() : Module("ReLU") {}
  Variable operator()(const Variable& x) const { return relu(x); }
};

struct Tanh : Module {
  Tanh() : Module("Tanh") {}
  Variable operator()(const Variable& x) const { return tanh(x); }
};

}  // namespace heed::nn
