#include "examples/exercises/16_averaging.hpp"

#include "examples/exercises/solutions/16_averaging.hpp"
#include "examples/support/checker.hpp"

using namespace heed;

namespace {

using Checkpoints = std::vector<NamedTensors>;

Checkpoints three() {
  return {{{"bias", tensor({1})}, {"weight", tensor({0, 8})}},
          {{"bias", tensor({2})}, {"weight", tensor({6, 4})}},
          {{"bias", tensor({9})}, {"weight", tensor({3, 3})}}};
}

Tensor both(const NamedTensors& weights) { return cat({weights.at("bias"), weights.at("weight")}); }

NamedTensors times(NamedTensors weights, double factor) {
  for (auto& [name, weight] : weights) weight = weight * factor;
  return weights;
}

NamedTensors pair_by_pair(const Checkpoints& all) {
  NamedTensors means = all.front();
  for (const NamedTensors& next : all) means = solution::average({means, next});
  return means;
}

/// Adds the others into the first checkpoint's own memory.
NamedTensors sum_in_place(const Checkpoints& all) {
  for (std::size_t i = 1; i < all.size(); ++i) {
    for (const auto& [name, total] : all.front()) total.add_(all[i].at(name));
  }
  return all.front();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string overwritten =
      "You wrote into the first checkpoint: a copied Tensor shares its numbers. Use clone(), or + "
      "in place of add_.";
  return checker::check(
      argc, argv, exercise::average, solution::average,
      {
          {"biases [1], [2], [9] and weights [0, 8], [6, 4], [3, 3]; the mean bias, then the "
           "weight",
           [](auto f) { return both(f(three())); }, tensor({4, 3, 5})},
          {"the first of those alone", [](auto f) { return both(f({three()[0]})); },
           tensor({1, 0, 8})},
          {"the first checkpoint, after all three were averaged",
           [](auto f) {
             const Checkpoints all = three();
             f(all);
             return both(all[0]);
           },
           tensor({1, 0, 8})},
      },
      {
          {"That is the sum. Divide by the number of checkpoints.",
           [](const Checkpoints& all) { return times(solution::average(all), std::ssize(all)); }},
          {"You divided by the number of names. Divide by the number of checkpoints.",
           [](const Checkpoints& all) {
             return times(solution::average(all), 1.0 * all.size() / all[0].size());
           }},
          {"Halving at each step counts the last checkpoint for half. Add them all, then divide "
           "once.",
           pair_by_pair},
          {"The first checkpoint is counted twice. Start from zeros, or from the second.",
           [](const Checkpoints& all) {
             Checkpoints more = all;
             more.push_back(all[0]);
             return times(solution::average(more), 1.0 * more.size() / all.size());
           }},
          {overwritten,
           [](const Checkpoints& all) { return times(sum_in_place(all), 1.0 / all.size()); }},
          {overwritten + " mul_ writes in place too.",
           [](const Checkpoints& all) {
             for (const auto& [name, total] : sum_in_place(all)) total.mul_(1.0 / all.size());
             return all.front();
           }},
      });
}
