// Where the nodes of a layered drawing go, in the manner of Sugiyama, Tagawa and Toda (1981).
#pragma once

#include <vector>

#include "viz/diagram.hpp"

namespace heed::viz::detail {

/// A box, or a point that an arrow passes through. Links join neighbouring layers only.
struct Slot {
  int layer = 0;
  int rank = 0;        ///< Decides between slots that want the same place.
  double breadth = 0;  ///< Its size along the layer.
  double place = 0;    ///< Its centre along the layer.
  double weight = 1;   ///< How hard it holds that place, and pulls on its links.
  std::vector<int> before = {};
  std::vector<int> after = {};
};

/// For each of `count` boxes, a layer later than those of all boxes that point at it.
std::vector<int> assign_layers(int count, const std::vector<Arrow>& arrows);

/// Sets each slot's place: near those it is linked to, and `gap` or more from the others.
void arrange(std::vector<Slot>& slots, double gap);

}  // namespace heed::viz::detail
