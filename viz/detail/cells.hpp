// A matrix checked and made ready for either kind of heat map.
#pragma once

#include <string>
#include <vector>

#include "viz/heat_map.hpp"

namespace heed::viz::detail {

struct Cells {
  Cells(const Tensor& matrix, const HeatMapOptions& options);

  double value(std::size_t row, std::size_t column) const {
    return values[row * columns.size() + column];
  }
  bool masked(std::size_t row, std::size_t column) const {
    return !visible.empty() && visible[row * columns.size() + column] == 0;
  }
  bool any_masked() const;
  /// Which of `count` shades a value gets, from 0 at `low` to count − 1 at `high`.
  int shade(double value, int count) const;

  std::vector<std::string> rows;  ///< The labels.
  std::vector<std::string> columns;
  std::vector<double> values;
  std::vector<double> visible;
  double low = 0;
  double high = 1;
};

}  // namespace heed::viz::detail
