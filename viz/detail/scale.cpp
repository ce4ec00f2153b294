#include "viz/detail/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tensor/error.hpp"

namespace heed::viz::detail {
namespace {

/// Larger values are drawn as this one, so that no difference of two overflows.
constexpr double largest = 1e300;

std::string with_minus_sign(std::string number) {
  return number.starts_with('-') ? number.replace(0, 1, "−") : number;
}

std::string power_of_ten(int exponent) {
  constexpr std::array raised = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string result = "10";
  for (const char c : std::to_string(exponent)) result += c == '-' ? "⁻" : raised[c - '0'];
  return result;
}

/// The smallest of 1, 2 or 5 times a power of ten that is at least `step`.
double round_step(double step) {
  const double unit = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * unit >= step * 0.999) return factor * unit;
  }
  return 10 * unit;
}

std::vector<Tick> even_ticks(double low, double high, double step) {
  const int step_exponent = static_cast<int>(std::floor(std::log10(step) + 1e-9));
  const int exponent = static_cast<int>(std::floor(std::log10(std::max(-low, high))));
  std::vector<Tick> ticks;
  for (auto i = std::llround(std::ceil(low / step - 1e-6)); i <= high / step + 1e-6; ++i) {
    const double value = i * step;
    if (exponent >= -4 && exponent < 6) {
      ticks.push_back({value, fixed_number(value, std::max(0, -step_exponent))});
    } else {
      const int digits = std::max(1, exponent - step_exponent + 1);
      ticks.push_back({value, with_minus_sign(fmt::format("{:.{}g}", value, digits))});
    }
  }
  return ticks;
}

/// Marks at powers of ten, and at 2 and 5 times them if there is room.
std::vector<Tick> logarithmic_ticks(double low, double high, int count) {
  const int stride = std::max(1, static_cast<int>(round_step((high - low) / count)));
  const bool plain = low > -4 && high < 5;
  std::vector<Tick> ticks;
  for (int exponent = static_cast<int>(std::floor(low)); exponent <= high + 1e-9; ++exponent) {
    if (exponent % stride != 0) continue;
    for (const int factor : {1, 2, 5}) {
      const double place = exponent + std::log10(factor);
      if (factor > 1 && 3 * (high - low) > count + 1) break;
      if (place < low - 1e-9 || place > high + 1e-9) continue;
      const double value = factor * std::pow(10, exponent);
      const std::string times = factor > 1 ? fmt::format("{}×", factor) : "";
      ticks.push_back({value, plain ? short_number(value) : times + power_of_ten(exponent)});
    }
  }
  return ticks;
}

void check(const Axis& axis) {
  for (const auto& end : {axis.min, axis.max}) {
    if (end && (!std::isfinite(*end) || (axis.log && *end <= 0))) {
      throw Error("a scale cannot end at {}: its min and max must be finite{}", *end,
                  axis.log ? " and, as it is logarithmic, positive" : "");
    }
  }
  if (axis.min && axis.max && *axis.min >= *axis.max) {
    throw Error("a scale's min ({}) must be below its max ({})", *axis.min, *axis.max);
  }
}

}  // namespace

Scale::Scale(const Axis& axis, const std::vector<double>& values, double padding) : log_(axis.log) {
  check(axis);
  double least = largest;
  double most = -largest;
  for (const double value : values) {
    if (!can_show(value)) continue;
    least = std::min(least, transformed(value));
    most = std::max(most, transformed(value));
    whole_numbers_ = whole_numbers_ && value == std::round(value);
  }
  if (least <= most) {
    low_ = least - padding * (most - least);
    high_ = most + padding * (most - least);
    if (!log_ && least >= 0) low_ = std::max(low_, 0.0);
    if (!log_ && most <= 0) high_ = std::min(high_, 0.0);
  }
  if (axis.min) low_ = transformed(*axis.min);
  if (axis.max) high_ = transformed(*axis.max);

  // Constant data, or data wholly beyond the one end that was given, leave no range: make one.
  const double size = std::max({std::abs(low_), std::abs(high_), log_ ? 1.0 : 0.0});
  if (high_ - low_ > std::max(1e-12 * size, 1 / largest)) return;
  const double room = log_ || size < 1e12 / largest ? 1 : size / 2;
  const double centre = axis.max ? high_ : low_;
  low_ = axis.min && !axis.max ? centre : centre - room;
  high_ = axis.max && !axis.min ? centre : centre + room;
}

bool Scale::can_show(double value) const { return std::isfinite(value) && (!log_ || value > 0); }

double Scale::transformed(double value) const {
  return log_ ? std::log10(std::clamp(value, 1 / largest, largest))
              : std::clamp(value, -largest, largest);
}

double Scale::fraction(double value) const {
  return std::clamp((transformed(value) - low_) / (high_ - low_), -1000.0, 1000.0);
}

std::vector<Tick> Scale::ticks(int count) const {
  count = std::max(count, 2);
  if (log_) {
    auto ticks = logarithmic_ticks(low_, high_, count);
    if (ticks.size() >= 2 || high_ - low_ > 2) return ticks;
  }
  const double low = log_ ? std::pow(10, low_) : low_;
  const double high = log_ ? std::pow(10, high_) : high_;
  const double step = round_step((high - low) / count);
  return even_ticks(low, high, whole_numbers_ && high - low >= 2 ? std::max(step, 1.0) : step);
}

std::string fixed_number(double value, int decimals) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "∞" : "−∞";
  if (std::abs(value) >= 1e9) return short_number(value);
  const std::string number = fmt::format("{:.{}f}", value, decimals);
  const bool zero = number.find_first_of("123456789") == number.npos;
  return zero ? fmt::format("{:.{}f}", 0.0, decimals) : with_minus_sign(number);
}

std::string short_number(double value) {
  const double size = std::abs(value);
  if (!std::isfinite(value) || (size >= 100 && size < 1e6)) return fixed_number(value, 0);
  return with_minus_sign(fmt::format("{:.3g}", value + 0.0));
}

}  // namespace heed::viz::detail
