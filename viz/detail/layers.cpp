#include "viz/detail/layers.hpp"

#include <algorithm>
#include <tuple>

#include "tensor/error.hpp"

namespace heed::viz::detail {
namespace {

/// Moves a layer's slots as little as will part them, in their present order: neighbours that
/// overlap join into a block, which settles at the mean of what its members want.
void separate(std::vector<Slot>& slots, const std::vector<int>& layer, double gap) {
  struct Block {
    double sum;
    double weight;
    int count;
    double mean() const { return sum / weight; }
  };
  std::vector<double> packed;  // Each slot's centre, were the layer packed tight from 0.
  std::vector<Block> blocks;
  double end = 0;
  for (const int i : layer) {
    packed.push_back(end + slots[i].breadth / 2);
    end += slots[i].breadth + gap;
    Block block{slots[i].weight * (slots[i].place - packed.back()), slots[i].weight, 1};
    for (; !blocks.empty() && blocks.back().mean() > block.mean(); blocks.pop_back()) {
      const Block& last = blocks.back();
      block = {block.sum + last.sum, block.weight + last.weight, block.count + last.count};
    }
    blocks.push_back(block);
  }
  std::size_t next = 0;
  for (const Block& block : blocks) {
    for (int i = 0; i < block.count; ++i, ++next)
      slots[layer[next]].place = block.mean() + packed[next];
  }
}

/// Moves each slot of a layer to the mean place of its links on one side.
void follow(std::vector<Slot>& slots, const std::vector<int>& layer, bool forwards) {
  for (const int i : layer) {
    const auto& links = forwards ? slots[i].before : slots[i].after;
    if (links.empty()) continue;
    double sum = 0;
    double weight = 0;
    for (const int link : links) {
      sum += slots[link].weight * slots[link].place;
      weight += slots[link].weight;
    }
    slots[i].place = sum / weight;
  }
}

}  // namespace

std::vector<int> assign_layers(int count, const std::vector<Arrow>& arrows) {
  std::vector<std::vector<int>> targets(count);
  std::vector<int> waiting(count);
  for (const Arrow& arrow : arrows) {
    if (std::min(arrow.from, arrow.to) < 0 || std::max(arrow.from, arrow.to) >= count) {
      throw Error("diagram: an arrow goes from box {} to box {}, but there are {} boxes",
                  arrow.from, arrow.to, count);
    }
    targets[arrow.from].push_back(arrow.to);
    ++waiting[arrow.to];
  }
  std::vector<int> order;
  for (int i = 0; i < count; ++i) {
    if (waiting[i] == 0) order.push_back(i);
  }
  std::vector<int> layers(count);
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const int target : targets[order[next]]) {
      layers[target] = std::max(layers[target], layers[order[next]] + 1);
      if (--waiting[target] == 0) order.push_back(target);
    }
  }
  if (std::ssize(order) < count)
    throw Error("diagram: the arrows form a cycle, so they have no layers");

  // A box that nothing points at, such as a weight, stands just before its first use.
  for (int i = 0; i < count; ++i) {
    if (layers[i] > 0 || targets[i].empty()) continue;
    layers[i] = layers[std::ranges::min(targets[i], {}, [&](int j) { return layers[j]; })] - 1;
  }
  return layers;
}

void arrange(std::vector<Slot>& slots, double gap) {
  std::vector<std::vector<int>> layers;
  for (int i = 0; i < std::ssize(slots); ++i) {
    layers.resize(std::max<std::size_t>(layers.size(), slots[i].layer + 1));
    layers[slots[i].layer].push_back(i);
  }
  // Sweeps go to and fro. The first three settle the order, ending forwards so that a tree has no
  // crossing; the rest only straighten the links.
  for (int sweep = 0; sweep < 8; ++sweep) {
    const bool forwards = sweep % 2 == 0;
    for (std::size_t step = 0; step < layers.size(); ++step) {
      auto& layer = layers[forwards ? step : layers.size() - 1 - step];
      follow(slots, layer, forwards);
      if (sweep < 3) {
        std::ranges::sort(layer, {},
                          [&](int i) { return std::tuple(slots[i].place, slots[i].rank, i); });
      }
      separate(slots, layer, gap);
    }
  }
}

}  // namespace heed::viz::detail
