#include "viz/detail/cells.hpp"

#include <algorithm>
#include <cmath>

namespace heed::viz::detail {
namespace {

constexpr Index max_side = 1024;

std::vector<std::string> labels(std::vector<std::string> given, Index count, const char* what) {
  if (!given.empty() && std::ssize(given) != count) {
    throw Error("heat_map: got {} labels for {} {}", given.size(), count, what);
  }
  while (std::ssize(given) < count) given.push_back(std::to_string(given.size()));
  return given;
}

void check(const Tensor& matrix, const HeatMapOptions& options) {
  if (!matrix.defined()) throw Error("heat_map: the tensor is undefined");
  if (matrix.dim() != 1 && matrix.dim() != 2) {
    throw Error(
        "heat_map: needs a matrix or one row, but got the shape {}. Select one matrix of it?",
        matrix.shape());
  }
  if (std::ranges::max(matrix.shape()) > max_side) {
    throw Error("heat_map: the shape {} is too large to draw; slice it to at most {} a side",
                matrix.shape(), max_side);
  }
  if (options.visible.defined() && options.visible.shape() != matrix.shape()) {
    throw Error("heat_map: visible has the shape {}, but the matrix has {}",
                options.visible.shape(), matrix.shape());
  }
  const double min = options.min.value_or(-1e308);
  const double max = options.max.value_or(1e308);
  if (!std::isfinite(min) || !std::isfinite(max) || min >= max) {
    throw Error("heat_map: min ({}) and max ({}) must be finite, and min the smaller", min, max);
  }
}

}  // namespace

Cells::Cells(const Tensor& matrix, const HeatMapOptions& options) {
  check(matrix, options);
  rows = labels(options.rows, matrix.dim() == 2 ? matrix.size(0) : 1, "rows");
  columns = labels(options.columns, matrix.size(-1), "columns");
  values = matrix.to_vector();
  if (options.visible.defined()) visible = options.visible.to_vector();

  // Unless told otherwise the scale includes zero, so that a blank cell means "nothing".
  double least = 0;
  double most = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i]) || (!visible.empty() && visible[i] == 0)) continue;
    least = std::min(least, values[i]);
    most = std::max(most, values[i]);
  }
  if (options.diverging) {
    most = options.max.value_or(std::max(most, -least));
    least = -most;
  }
  low = options.min.value_or(least);
  high = options.max.value_or(most);
  if (low < high) return;
  if (options.max) {
    low = high - std::max(1.0, std::abs(high));
  } else {
    high = low + std::max(1.0, std::abs(low));
    if (options.diverging && !options.min) low = -high;
  }
}

bool Cells::any_masked() const { return std::ranges::count(visible, 0.0) > 0; }

int Cells::shade(double value, int count) const {
  // Halving first keeps the differences finite.
  const double fraction = (value / 2 - low / 2) / (high / 2 - low / 2);
  return fraction > 0 ? static_cast<int>(std::lround(std::min(fraction, 1.0) * (count - 1))) : 0;
}

}  // namespace heed::viz::detail
