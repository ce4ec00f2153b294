#include "viz/detail/plot.hpp"

#include <algorithm>

#include "tensor/error.hpp"

namespace heed::viz::detail {

constexpr double room_for_labels = 90;
constexpr Font tick_font{.color = muted};
constexpr Font label_font{.size = 13};

Plot::Plot(const ChartOptions& options, const Scale& y, double min_width)
    : width(std::max({options.width - room_for_labels, min_width, 100.0})),
      height(std::max(options.height - room_for_labels, 60.0)),
      y_(y) {
  if (std::min(options.width, options.height) < 1 ||
      std::max(options.width, options.height) > 10'000) {
    throw Error("a chart of {} by {} pixels was asked for, but each side must be from 1 to 10000",
                options.width, options.height);
  }
  canvas.include({0, -8, width, height + 8});
  for (const auto& [value, label] : y.ticks(static_cast<int>(height / 36))) {
    canvas.line({0, y_of(value)}, {width, y_of(value)}, {.stroke = faint});
    canvas.text({-8, y_of(value)}, label, {.anchor = Anchor::end, .color = muted});
  }
  canvas.path(fmt::format("M0 0V{}H{}", height, width), {.stroke = muted});

  const auto lines = wrap(options.y.label, height + 16, label_font);
  double x = canvas.extent().x - 16.0 * lines.size();
  for (const auto& line : lines) {
    canvas.text({x, height / 2}, line, {.size = label_font.size, .degrees = 90});
    x += 16;
  }
}

bool Plot::fits(const Scale& x, const std::vector<Tick>& ticks) const {
  for (std::size_t i = 1; i < ticks.size(); ++i) {
    const double apart = width * (x.fraction(ticks[i].value) - x.fraction(ticks[i - 1].value));
    if (apart < (text_width(ticks[i].label) + text_width(ticks[i - 1].label)) / 2 + 10)
      return false;
  }
  return true;
}

void Plot::x_axis(const Scale& x, const std::vector<Tick>& preferred) {
  auto ticks = preferred;
  for (int count = static_cast<int>(width / 45); count >= 2; --count) {
    if (!ticks.empty() && fits(x, ticks)) break;
    ticks = x.ticks(count);
  }
  if (!fits(x, ticks)) ticks.resize(1);
  for (const auto& [value, label] : ticks) {
    const double place = width * x.fraction(value);
    canvas.line({place, height}, {place, height + 4}, {.stroke = muted});
    canvas.text({place, height + 15}, label, tick_font);
  }
}

void Plot::label_x_axis(const std::string& label) {
  double y = canvas.extent().y + canvas.extent().height + 13;
  for (const auto& line : wrap(label, width, label_font)) {
    canvas.text({width / 2, y}, line, label_font);
    y += 16;
  }
  legend_ = {0, y + 6};
}

Point Plot::legend_entry(const std::string& name) {
  const double size = 30 + text_width(name);
  if (legend_.x > 0 && legend_.x + size > width) legend_ = {0, legend_.y + 20};
  const Point start = legend_;
  canvas.text({start.x + 30, start.y}, name, {.anchor = Anchor::start});
  legend_.x += size + 18;
  return {start.x + 12, start.y};
}

}  // namespace heed::viz::detail
