// From values to places along an axis, and the round numbers to mark on it.
#pragma once

#include <string>
#include <vector>

#include "viz/charts.hpp"

namespace heed::viz::detail {

struct Tick {
  double value = 0;
  std::string label;
};

class Scale {
 public:
  /// Fits `values`, with `padding` (a share of their range) at each end that `axis` leaves open.
  /// Values of one sign are not padded past zero.
  Scale(const Axis& axis, const std::vector<double>& values, double padding);

  bool can_show(double value) const;
  /// 0 at the lower end and 1 at the upper.
  double fraction(double value) const;
  /// At most about `count` marks, in rising order.
  std::vector<Tick> ticks(int count) const;

 private:
  double transformed(double value) const;

  bool log_;
  bool whole_numbers_ = true;
  double low_ = 0;  // On a logarithmic axis, these two are exponents.
  double high_ = 1;
};

/// Three significant digits, or all those before the point, with a real minus sign.
std::string short_number(double value);
std::string fixed_number(double value, int decimals);

}  // namespace heed::viz::detail
