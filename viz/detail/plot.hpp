// What every chart has: a frame with two axes, and a legend below it.
#pragma once

#include <string>
#include <vector>

#include "viz/charts.hpp"
#include "viz/detail/canvas.hpp"
#include "viz/detail/scale.hpp"

namespace heed::viz::detail {

/// The frame's top left corner is (0, 0).
class Plot {
 public:
  /// Draws the y axis and its grid. The frame is widened to `min_width` if need be.
  Plot(const ChartOptions& options, const Scale& y, double min_width = 0);

  /// Marks round numbers, or else `preferred` if there are any and their labels fit.
  void x_axis(const Scale& x, const std::vector<Tick>& preferred = {});

  /// Makes room for a name in the legend, and returns the centre of its sample, 24 pixels wide.
  Point legend_entry(const std::string& name);

  double y_of(double value) const { return height * (1 - y_.fraction(value)); }

  /// Writes the x axis's label, under whatever has been drawn. The legend comes after it.
  void label_x_axis(const std::string& label);

  Canvas canvas;
  double width;
  double height;

 private:
  bool fits(const Scale& x, const std::vector<Tick>& ticks) const;

  Scale y_;
  Point legend_;
};

}  // namespace heed::viz::detail
