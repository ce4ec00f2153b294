// Drawing one labelled box.
#pragma once

#include "viz/detail/canvas.hpp"
#include "viz/diagram.hpp"

namespace heed::viz::detail {

/// The width and height that its text needs.
Point box_size(const Box& box);

void draw_box(Canvas& canvas, const Box& box, Rect rect);

/// Of a box's border, or an arrow. Emphasis shows in width and dashes as well as in colour.
Paint outline(Emphasis emphasis);

}  // namespace heed::viz::detail
