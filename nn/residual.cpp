#include "nn/residual.hpp"

namespace heed::nn {
namespace {

std::string description(const ResidualOptions& options) {
  const std::string_view skip = options.skip ? "x + " : "";
  if (options.norm == Norm::post) return fmt::format("Residual(norm({}F(x)))", skip);
  return fmt::format("Residual({}F({}))", skip, options.norm == Norm::pre ? "norm(x)" : "x");
}

}  // namespace

Residual::Residual(Index width, const ResidualOptions& options)
    : Module(description(options)),
      options_(options),
      dropout_(register_module("dropout", Dropout(options.dropout))) {
  if (options.norm != Norm::none) norm_ = register_module("norm", LayerNorm(width));
}

Variable Residual::operator()(const Variable& x, Context context,
                              const std::function<Variable(const Variable&)>& sublayer) const {
  const Scope scope = enter();
  trace(context, "input", x);
  const Variable change = sublayer(options_.norm == Norm::pre ? (*norm_)(x, context) : x);
  if (change.shape() != x.shape()) {
    throw Error("Residual: the sublayer turned {} into {}, but must keep the shape", x.shape(),
                change.shape());
  }
  Variable y = options_.skip ? dropout_.add_to(x, change, context) : dropout_(change, context);
  if (options_.norm == Norm::post) y = (*norm_)(y, context);
  trace(context, "output", y);
  return y;
}

}  // namespace heed::nn
