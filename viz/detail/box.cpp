#include "viz/detail/box.hpp"

#include <algorithm>
#include <cmath>

namespace heed::viz::detail {
namespace {

struct Line {
  std::string text;
  Font font;
  double height() const { return font.size + 4; }
};

std::vector<Line> lines_of(const Box& box) {
  constexpr double max_width = 420;
  const bool faded = box.emphasis == Emphasis::faded;
  const Font large{.size = 13, .color = faded ? "#6e7781" : ink};
  const Font small{.size = 11, .color = faded ? "#6e7781" : "#424a53"};
  std::vector<Line> lines;
  for (const auto& line : wrap(box.text, max_width, large)) lines.push_back({line, large});
  for (const auto& line : wrap(box.detail, max_width, small)) lines.push_back({line, small});
  return lines;
}

}  // namespace

Point box_size(const Box& box) {
  Point size;
  for (const Line& line : lines_of(box)) {
    size = {std::max(size.x, text_width(line.text, line.font)), size.y + line.height()};
  }
  return {std::max(std::ceil(size.x) + 16, 28.0), std::max(size.y + 11, 28.0)};
}

Paint outline(Emphasis emphasis) {
  if (emphasis == Emphasis::highlighted) return {.stroke = palette(1), .width = 2.2};
  if (emphasis == Emphasis::faded) return {.stroke = "#aab1b9", .dashed = true};
  return {.stroke = muted, .width = 1.2};
}

void draw_box(Canvas& canvas, const Box& box, Rect rect) {
  Paint paint = outline(box.emphasis);
  paint.fill = box.emphasis == Emphasis::highlighted ? palette(4) : muted;
  paint.fill_opacity = box.emphasis == Emphasis::highlighted ? 0.2 : 0.06;
  if (box.color) {
    paint.fill = palette(*box.color);
    paint.fill_opacity = 0.2;
    if (box.emphasis == Emphasis::normal) paint.stroke = paint.fill;
  }
  if (box.emphasis == Emphasis::faded) paint.fill_opacity = box.color ? 0.07 : 0;
  canvas.rect(rect, paint, 5);

  const auto lines = lines_of(box);
  double y = rect.y + rect.height / 2;
  for (const Line& line : lines) y -= line.height() / 2;
  for (const Line& line : lines) {
    canvas.text({rect.x + rect.width / 2, y + line.height() / 2}, line.text, line.font);
    y += line.height();
  }
}

}  // namespace heed::viz::detail
