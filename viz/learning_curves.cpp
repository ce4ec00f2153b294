#include "viz/learning_curves.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "viz/charts.hpp"
#include "viz/figure.hpp"

namespace heed::viz {
namespace {

/// Adds the column to `curves`, if the log has it.
void add_curve(const Columns& log, const std::string& column, Series curve,
               std::vector<Series>& curves) {
  if (!log.contains(column)) return;
  const std::vector<double>& values = log.at(column);
  if (!log.contains("step") || log.at("step").size() != values.size()) {
    throw Error("learning curves: the column \"{}\" needs a column \"step\" of its length", column);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    curve.x.push_back(log.at("step")[i]);
    curve.y.push_back(values[i]);
  }
  curve.markers = curve.x.size() <= 40;
  curves.push_back(std::move(curve));
}

std::string curve_chart(const std::vector<Series>& curves, const std::string& title,
                        const std::string& label, int height) {
  Axis y{.label = label, .min = 0};
  // Several runs often differ by little, which an axis from zero would hide.
  for (const Series& curve : curves) {
    const bool negative = std::ranges::any_of(curve.y, [](double value) { return value < 0; });
    if (negative || curve.color > 0) y.min.reset();
  }
  const Axis x{.label = "step", .min = 0};
  return line_chart(curves, {.title = title, .x = x, .y = y, .height = height});
}

}  // namespace

std::string compare_curves(const std::vector<std::pair<std::string, Columns>>& runs) {
  std::set<std::string> measures;
  for (const auto& [name, log] : runs) {
    for (const auto& [column, values] : log) {
      if (column.starts_with("valid_")) measures.insert(column);
    }
  }
  const auto curves_of = [&](const std::string& column) {
    std::vector<Series> curves;
    int color = 0;
    for (const auto& [name, log] : runs)
      add_curve(log, column, {.name = name, .color = color++}, curves);
    return curves;
  };

  std::vector<std::string> charts;
  const bool validated = measures.erase("valid_loss") > 0;
  if (runs.size() == 1) {
    std::vector<Series> losses;
    add_curve(runs[0].second, "loss", {.name = "training"}, losses);
    add_curve(runs[0].second, "valid_loss", {.name = "validation"}, losses);
    charts.push_back(curve_chart(losses, "Loss", "loss", 380));
  } else {
    charts.push_back(curve_chart(curves_of("loss"), "Training loss", "loss", 300));
    if (validated)
      charts.push_back(curve_chart(curves_of("valid_loss"), "Validation loss", "loss", 300));
  }
  for (const std::string& column : measures) {
    const std::string name = column.substr(column.find('_') + 1);
    charts.push_back(curve_chart(curves_of(column), "Validation " + name, name, 300));
  }
  charts.push_back(curve_chart(curves_of("lr"), "Learning rate", "rate", 240));
  return panels(charts, {.columns = 1});
}

std::string learning_curves(const Columns& log) { return compare_curves({{"", log}}); }

}  // namespace heed::viz
