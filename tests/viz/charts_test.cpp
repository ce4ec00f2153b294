#include "viz/charts.hpp"

#include <cmath>
#include <limits>
#include <sstream>

#include "tests/viz/svg.hpp"

using namespace heed;
using namespace heed::viz;
using heed::testing::Svg;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();
const std::string blue = "#0072b2";

/// The numbers in the path of the first series: x, y, x, y, …
std::vector<double> curve_of(const Svg& svg) {
  std::string path = svg.all("path", "stroke", blue).at(0).attributes.at("d");
  std::ranges::replace_if(path, [](char c) { return c >= 'A'; }, ' ');
  std::istringstream stream(path);
  return {std::istream_iterator<double>(stream), {}};
}

}  // namespace

TEST_CASE("a point lies where the marks on the axes say") {
  const Svg svg(line_chart({{.x = {100, 200, 500}, .y = {1, 5, 3}}}));
  const auto curve = curve_of(svg);
  REQUIRE(curve.size() == 6);
  CHECK(curve[2] == svg.where("200", "x"));
  CHECK(curve[4] == svg.where("500", "x"));
  const double baseline = svg.where("1", "y") - curve[1];
  CHECK(std::abs(curve[3] + baseline - svg.where("5", "y")) < 0.2);
  CHECK(curve[5] == doctest::Approx((curve[1] + curve[3]) / 2).epsilon(0.001));
  CHECK(curve[3] < curve[1]);
}

TEST_CASE("a power law is straight on logarithmic axes, which are marked at the measured sizes") {
  const Svg svg(
      line_chart({{.x = {4, 64, 1024}, .y = {1, 1e-4, 1e-8}}},
                 {.x = {.label = "d_k", .log = true}, .y = {.label = "norm", .log = true}}));
  const auto curve = curve_of(svg);
  CHECK(curve[2] == doctest::Approx((curve[0] + curve[4]) / 2).epsilon(0.001));
  CHECK(curve[3] == doctest::Approx((curve[1] + curve[5]) / 2).epsilon(0.001));
  for (const char* text : {"4", "64", "1024", "10⁻⁸", "d_k", "norm"}) CHECK(svg.says(text));
}

TEST_CASE("a curve has a gap at NaN, and a point alone between gaps still shows") {
  const Svg svg(line_chart({{.y = {1, 2, not_a_number, 3, infinity, 4, 5}}}));
  CHECK(std::ranges::count(svg.all("path", "stroke", blue)[0].attributes.at("d"), 'M') == 2);
  CHECK(svg.all("path", "fill", blue).size() == 1);
}

TEST_CASE("a band, dashes and names are drawn when asked for") {
  const Svg svg(line_chart({{.name = "mean", .y = {2, 3}, .low = {1, 2}, .high = {3, 9}},
                            {.name = "theory", .y = {2, 4}, .dashed = true, .color = 0}}));
  CHECK(svg.all("path", "fill-opacity", "0.18").size() == 1);
  CHECK(svg.says("8"));                                           // The axis covers the band.
  CHECK(svg.all("path", "stroke-dasharray", "6 4").size() == 2);  // Curve and legend.
  CHECK(svg.all("path", "stroke", blue).size() == 4);
  CHECK(svg.where("mean", "x") < svg.where("theory", "x"));
}

TEST_CASE("a long curve makes a small file and keeps its one spike") {
  std::vector<double> losses(100'000, 1.0);
  losses[54'321] = 9;
  const std::string picture = line_chart({{.y = losses}}, {.y = {.min = 0, .max = 9}});
  CHECK(picture.size() < 20'000);
  CHECK(std::ranges::min(curve_of(Svg(picture))) == 0);
}

TEST_CASE("bars are as tall as their values, downwards if negative") {
  const Svg svg(bar_chart({"a", "b", "c"}, {{"loss", {1, 3, -2}}}));
  const auto bars = svg.all("rect", "fill", blue);
  CHECK(bars[1].number("height") == doctest::Approx(3 * bars[0].number("height")).epsilon(0.01));
  CHECK(std::abs(bars[2].number("y") - bars[0].number("y") - bars[0].number("height")) < 0.2);
  CHECK(svg.says("−2"));
}

TEST_CASE("a histogram counts each value once, the largest in the last bin") {
  const Svg svg(histogram({{.values = {0, 0.1, 0.2, 2.5, 3, not_a_number}}},
                          {.y = {.min = 0, .max = 3}, .width = 390, .height = 390}, 3));
  // The frame is 300 pixels square, so counts of 3, 0 and 2 have their tops at 0, 300 and 100.
  CHECK(curve_of(svg) == std::vector<double>{0, 300, 0, 100, 300, 200, 100, 300, 300});
}

TEST_CASE("empty, constant, tiny, huge and missing data all make a picture") {
  const std::vector<std::vector<double>> samples = {{},
                                                    {0},
                                                    {5, 5, 5},
                                                    {-3, -3},
                                                    {not_a_number, infinity},
                                                    {0, 5e-324},
                                                    {1e-20, 3e-20},
                                                    {1, 1 + 1e-15},
                                                    {1, 1 + 1e-11},
                                                    {-1.7e308, 1.7e308},
                                                    {1e308},
                                                    {1e-300, 1e300}};
  for (const auto& values : samples) {
    for (const Axis& axis : {Axis{}, Axis{.log = true}, Axis{.min = 100}, Axis{.max = -100}}) {
      const ChartOptions options{.x = axis, .y = axis};
      const std::vector<std::string> names(values.size(), "name");
      for (const auto& picture : {line_chart({{.x = values, .y = values}}, options),
                                  bar_chart(names, {{.values = values}}, options),
                                  histogram({{.values = values}}, options)}) {
        const Svg svg(picture);
        CHECK(svg.elements[0].number("width") < 900);
        CHECK(svg.all("text").size() >= 2);
      }
    }
  }
  CHECK(Svg(line_chart({})).says("0.0"));
}

TEST_CASE("a chart refuses data that do not match, and impossible axes") {
  CHECK_ERROR(line_chart({{.name = "a", .x = {1}, .y = {1, 2}}}), "1 x values but 2 y values");
  CHECK_ERROR(line_chart({{.y = {1, 2}, .low = {1, 2}}}), "2 low and 0 high");
  CHECK_ERROR(line_chart({}, {.y = {.log = true, .min = 0}}), "positive");
  CHECK_ERROR(line_chart({}, {.x = {.min = 2, .max = 1}}), "min (2) must be below its max (1)");
  CHECK_ERROR(line_chart({}, {.width = 0}), "0 by 380 pixels");
  CHECK_ERROR(bar_chart({"a"}, {{"b", {1, 2}}}), "2 values, but there are 1 categories");
  CHECK_ERROR(histogram({}, {}, 0), "bins is 0");
}
