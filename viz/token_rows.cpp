#include <algorithm>

#include "viz/detail/box.hpp"
#include "viz/diagram.hpp"
#include "viz/text.hpp"

namespace heed::viz {
namespace {

using namespace detail;

constexpr double max_width = 820;
constexpr double gap = 4;

Box with_visible_spaces(Box box) {
  std::string text;
  for (const char byte : printable(box.text)) text += byte == ' ' ? "␣" : std::string(1, byte);
  box.text = text;
  return box;
}

Point largest_box(const TokenRow& row, Point size = {}) {
  for (const Box& box : row.boxes) {
    size = {std::max(size.x, box_size(box).x), std::max(size.y, box_size(box).y)};
  }
  return size;
}

}  // namespace

std::string token_rows(const std::vector<TokenRow>& rows, const TokenRowsOptions& options) {
  std::vector<TokenRow> shown = rows;
  Point largest;
  for (TokenRow& row : shown) {
    for (Box& box : row.boxes) box = with_visible_spaces(box);
    largest = largest_box(row, largest);
  }

  Canvas canvas;
  std::vector<double> middles;
  double right = 0;
  double y = 0;
  for (const TokenRow& row : shown) {
    const double height = largest_box(row, box_size({})).y;
    middles.push_back(y + height / 2);
    canvas.text({-12, middles.back()}, row.label, {.anchor = Anchor::end});
    double x = 0;
    for (const Box& box : row.boxes) {
      const double width = options.equal_widths ? largest.x : box_size(box).x;
      if (x > 0 && x + width > max_width) {
        x = 0;
        y += height + gap;
      }
      draw_box(canvas, box, {x, y, width, height});
      right = std::max(right, x + width);
      x += width + gap;
    }
    y += height + 10;
  }
  for (std::size_t i = 0; i < shown.size(); ++i) {
    canvas.text({right + 14, middles[i]}, shown[i].note, {.anchor = Anchor::start, .color = muted});
  }
  return std::move(canvas).finish(options.title);
}

}  // namespace heed::viz
