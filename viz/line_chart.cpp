#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "tensor/error.hpp"
#include "viz/charts.hpp"
#include "viz/detail/plot.hpp"

namespace heed::viz {
namespace {

using namespace detail;
using Run = std::vector<Point>;

double x_at(const Series& series, std::size_t i) { return series.x.empty() ? i : series.x[i]; }

void check(const Series& series) {
  const std::size_t count = series.y.size();
  if (!series.x.empty() && series.x.size() != count) {
    throw Error("line_chart: the series \"{}\" has {} x values but {} y values", series.name,
                series.x.size(), count);
  }
  if (series.low.size() != series.high.size() ||
      (!series.low.empty() && series.low.size() != count)) {
    throw Error("line_chart: the series \"{}\" has {} y values, but a band of {} low and {} high",
                series.name, count, series.low.size(), series.high.size());
  }
}

/// A path through the points. Of neighbours in one column of pixels it keeps the highest and the
/// lowest, which draws the same picture in a small file.
std::string through(const Run& points) {
  std::string path;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(first, points.end(), [&](const Point& point) {
      return std::floor(point.x) != std::floor(first->x);
    });
    const auto [top, bottom] = std::ranges::minmax_element(first, end, {}, &Point::y);
    if (!path.empty()) path += ' ';
    path += coordinates(*std::min(top, bottom));
    if (bottom->y - top->y >= 1) path += fmt::format(" {}", coordinates(*std::max(top, bottom)));
    first = end;
  }
  return path;
}

/// Each series has a shape as well as a colour, so that it can be told apart in grey.
std::string marker(Point centre, int place) {
  constexpr std::array shapes = {"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
                                 "m-3.2-3.2h6.4v6.4h-6.4z", "m0-4.5l4.2 7.5h-8.4z",
                                 "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z"};
  return fmt::format("M{}{}", coordinates(centre),
                     shapes[static_cast<unsigned>(place) % shapes.size()]);
}

Paint stroke_of(const Series& series, int place) {
  return {.stroke = palette(place), .width = 2, .dashed = series.dashed};
}

/// The stretches of a series between its gaps.
std::vector<Run> runs_of(const Series& series, const Plot& plot, const Scale& x, const Scale& y) {
  std::vector<Run> runs(1);
  for (std::size_t i = 0; i < series.y.size(); ++i) {
    if (x.can_show(x_at(series, i)) && y.can_show(series.y[i])) {
      runs.back().push_back({plot.width * x.fraction(x_at(series, i)), plot.y_of(series.y[i])});
    } else if (!runs.back().empty()) {
      runs.emplace_back();
    }
  }
  return runs;
}

std::string band_of(const Series& series, const Plot& plot, const Scale& x, const Scale& y) {
  Run upper;
  Run lower;
  for (std::size_t i = 0; i < series.low.size(); ++i) {
    if (!x.can_show(x_at(series, i)) || !y.can_show(series.high[i])) continue;
    if (std::isnan(series.low[i])) continue;
    const double place = plot.width * x.fraction(x_at(series, i));
    upper.push_back({place, plot.y_of(series.high[i])});
    lower.push_back({place, plot.y_of(series.low[i])});
  }
  std::ranges::reverse(lower);
  return upper.empty() ? "" : fmt::format("M{} {}z", through(upper), through(lower));
}

void draw(const Series& series, int place, Plot& plot, const Scale& x, const Scale& y) {
  std::string line;
  std::string markers;
  for (const Run& run : runs_of(series, plot, x, y)) {
    if (series.line && run.size() > 1) line += fmt::format("M{}", through(run));
    if (series.line && !series.markers && run.size() > 1) continue;
    for (const Point& point : run) {
      const bool inside = std::min(point.x, point.y) > -0.5 && point.x < plot.width + 0.5 &&
                          point.y < plot.height + 0.5;
      if (inside) markers += marker(point, place);
    }
  }
  // An inner <svg> clips what lies beyond the ends of the axes.
  plot.canvas.markup(
      fmt::format(R"(<svg x="-1" y="-1" width="{0}" height="{1}" viewBox="-1 -1 {0} {1}">)",
                  plot.width + 2, plot.height + 2));
  plot.canvas.path(band_of(series, plot, x, y), {.fill = palette(place), .fill_opacity = 0.18});
  plot.canvas.path(line, stroke_of(series, place));
  plot.canvas.markup("</svg>\n");
  plot.canvas.path(markers, {.fill = palette(place)});
}

/// A few measurements at sizes such as 4, 16 and 64 are best marked at those sizes.
std::vector<Tick> ticks_at(const std::vector<double>& values, const Scale& x) {
  std::set<double> distinct;
  for (const double value : values) {
    if (x.can_show(value) && x.fraction(value) >= 0 && x.fraction(value) <= 1)
      distinct.insert(value);
  }
  std::vector<Tick> ticks;
  for (const double value : distinct) {
    if (value != std::round(value) || value >= 1e6) return {};
    ticks.push_back({value, short_number(value)});
  }
  return ticks;
}

}  // namespace

std::string line_chart(const std::vector<Series>& series, const ChartOptions& options) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& one : series) {
    check(one);
    for (std::size_t i = 0; i < one.y.size(); ++i) xs.push_back(x_at(one, i));
    for (const auto* values : {&one.y, &one.low, &one.high}) {
      ys.insert(ys.end(), values->begin(), values->end());
    }
  }
  const Scale x(options.x, xs, 0.03);
  const Scale y(options.y, ys, 0.05);
  Plot plot(options, y);
  plot.x_axis(x, options.x.log ? ticks_at(xs, x) : std::vector<Tick>{});
  plot.label_x_axis(options.x.label);

  for (std::size_t i = 0; i < series.size(); ++i) {
    const Series& one = series[i];
    const int place = one.color.value_or(static_cast<int>(i));
    draw(one, place, plot, x, y);
    if (one.name.empty()) continue;
    const Point at = plot.legend_entry(one.name);
    if (one.line) plot.canvas.line({at.x - 12, at.y}, {at.x + 12, at.y}, stroke_of(one, place));
    if (one.markers || !one.line) plot.canvas.path(marker(at, place), {.fill = palette(place)});
  }
  return std::move(plot.canvas).finish(options.title);
}

}  // namespace heed::viz
