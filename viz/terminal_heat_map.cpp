#include <algorithm>
#include <array>
#include <cmath>

#include "viz/detail/cells.hpp"
#include "viz/detail/scale.hpp"
#include "viz/heat_map.hpp"
#include "viz/text.hpp"

namespace heed::viz {
namespace {

constexpr int cell_width = 3;
constexpr std::array blocks = {" · ", "░░░", "▒▒▒", "▓▓▓", "███"};
/// Of the 256 standard colours, a path from dark to light, which needs no sense of hue.
constexpr std::array backgrounds = {235, 17, 24, 30, 36, 72, 114, 150, 186, 227};

int shade_count(bool color) { return static_cast<int>(color ? backgrounds.size() : blocks.size()); }

std::string swatch(int shade, bool color) {
  return color ? fmt::format("\x1b[48;5;{}m   \x1b[0m", backgrounds[shade]) : blocks[shade];
}

std::string cell(const detail::Cells& cells, std::size_t row, std::size_t column, bool color) {
  if (cells.masked(row, column)) return " x ";
  const double value = cells.value(row, column);
  if (!std::isfinite(value)) return " ? ";
  return swatch(cells.shade(value, shade_count(color)), color);
}

/// Each label starts over its column. One too long for that is raised above those it would cover:
///   attention
///   │  is all
std::string header(const std::vector<std::string>& labels, int indent) {
  const int count = static_cast<int>(labels.size());
  const auto start = [&](int i) { return indent + cell_width * i + 1; };
  std::vector<int> level(count);
  for (int i = count - 1; i >= 0; --i) {
    const int end = start(i) + display_width(labels[i]);
    for (int j = i + 1; j < count && start(j) <= end; ++j)
      level[i] = std::max(level[i], level[j] + 1);
  }
  std::string lines;
  for (int line = count > 0 ? std::ranges::max(level) : -1; line >= 0; --line) {
    int used = 0;
    for (int i = 0; i < count; ++i) {
      if (level[i] < line) continue;
      const std::string text = level[i] == line ? printable(labels[i]) : "│";
      lines += std::string(start(i) - used, ' ') + text;
      used = start(i) + display_width(text);
    }
    lines += '\n';
  }
  return lines;
}

}  // namespace

std::string terminal_heat_map(const Tensor& matrix, const HeatMapOptions& options, bool color) {
  const detail::Cells cells(matrix, options);
  int indent = display_width(options.row_axis);
  for (const auto& label : cells.rows) indent = std::max(indent, display_width(label));
  const auto margin = [&](std::string_view label) {
    return std::string(indent - display_width(label), ' ') + printable(label);
  };

  std::string lines;
  if (!options.title.empty()) lines += printable(options.title) + '\n';
  if (!options.column_axis.empty())
    lines += margin("") + "  " + printable(options.column_axis) + '\n';
  std::string labels = header(cells.columns, indent + 1);
  // The rows' name goes in the corner, on the last line of the header.
  if (labels.size() > 1) {
    labels.replace(labels.rfind('\n', labels.size() - 2) + 1, indent, margin(options.row_axis));
  }
  lines += labels;
  for (std::size_t row = 0; row < cells.rows.size(); ++row) {
    lines += margin(cells.rows[row]) + ' ';
    for (std::size_t column = 0; column < cells.columns.size(); ++column) {
      lines += cell(cells, row, column, color);
    }
    lines += '\n';
  }

  lines += '\n' + margin("") + "  " + detail::short_number(cells.low) + ' ';
  for (int shade = 0; shade < shade_count(color); ++shade) lines += swatch(shade, color);
  return lines + ' ' + detail::short_number(cells.high) +
         (cells.any_masked() ? "   x masked\n" : "\n");
}

}  // namespace heed::viz
