// Lesson 8: every position attends to its own sequence, all at once, and so loses the order.
// Its page is notebooks-md/08-self-attention.md.
#include <algorithm>

#include "autograd/graph.hpp"
#include "examples/support/lesson.hpp"
#include "examples/support/one_layer.hpp"
#include "nn/gru.hpp"
#include "optim/optim.hpp"
#include "viz/viz.hpp"

using namespace heed;
using namespace experiment;

namespace {

/// The most operations on any path through the graph. Each must wait for the one before it.
int longest_chain(const Variable& output) {
  std::vector<int> chain;
  for (const GraphNode& node : graph_of(output)) {
    int longest = 0;
    for (const int input : node.inputs) longest = std::max(longest, chain[input] + 1);
    chain.push_back(longest);
  }
  return chain.back();
}

std::string draw_weights(const OneLayer& model, const std::string& title) {
  const std::vector<std::string> digits = {"3", "1", "4", "1", "5", "9", "2", "6"};
  const Tensor weights = model.attend(from_ints({3, 1, 4, 1, 5, 9, 2, 6}, {1, 8})).weights.value();
  return viz::heat_map(select(weights, 0, 0), {.title = title,
                                               .rows = digits,
                                               .columns = digits,
                                               .row_axis = "query",
                                               .column_axis = "key",
                                               .min = 0,
                                               .max = 1});
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);
  Rng rng(seed);

  lesson.stage("Three tokens", "Check the first row: the scores are 1, 0 and 1.");
  // [paper]
  const Tensor x = tensor({{1, 0}, {0, 1}, {1, 1}});
  const nn::Attended all = nn::dot_product_attention(x, x, x);
  fmt::print("weights\n{:.2}\nnew vectors\n{:.2}\n", all.weights, all.context);
  // [end]
  const Tensor last_alone = plain(slice(x, 0, 2, 3), x, x).context.value();
  lesson.claim(allclose(last_alone, slice(all.context.value(), 0, 2, 3)),
               "the last row comes out the same if the other two are never computed");

  lesson.stage("Who waits for whom", "Which chain grows with the length?");
  const nn::GRU gru(32, 32, rng);
  const OneLayer layer({}, rng);
  std::vector<int> recurrent;
  std::vector<int> attending;
  fmt::print("tokens    GRU   self-attention\n");
  for (const Index length : {4, 16, 64, 256}) {
    recurrent.push_back(longest_chain(gru(randn({1, length, 32}, rng)).states));
    attending.push_back(longest_chain(layer.attend(randint(0, 10, {1, length}, rng)).context));
    fmt::print("{:6} {:6} {:16}\n", length, recurrent.back(), attending.back());
  }
  lesson.claim(recurrent.back() > 50 * recurrent.front() && attending.back() == attending.front(),
               "the GRU's chain grows with the length, and self-attention's does not");

  lesson.stage("A shuffle", "Compare these rows with the new vectors of stage 1.");
  // [shuffle]
  const Tensor order = from_ints({2, 0, 1});
  const Tensor shuffled = index_select(x, 0, order);  // rows 2, 0 and 1 of x
  const Variable after = nn::dot_product_attention(shuffled, shuffled, shuffled).context;
  fmt::print("{:.2}\n", after);
  // [end]
  lesson.claim(allclose(after.value(), index_select(all.context.value(), 0, order)),
               "shuffling the inputs only shuffles the outputs");

  lesson.stage("Without positions", "Guessing would get 10%. How much more can it do?");
  // [without]
  const OneLayer blind({.positions = false}, rng);
  train_to_mirror(blind, /*steps=*/2000, /*rate=*/0.003, rng);
  const double without = mirror_accuracy(blind, rng);
  // [end]
  fmt::print("{:.0f}% of digits right\n", without);
  lesson.claim(without < 40, "with no sense of order, most digits are wrong");

  lesson.stage("Positions", "The left pair turns quickly, and the right pair slowly.");
  // [positions]
  fmt::print("{:.2}\n", nn::sinusoidal_positions(/*length=*/4, /*d_model=*/4));
  // [end]
  const Tensor table = nn::sinusoidal_positions(16, 32);
  const Tensor alike = matmul(table, transpose(table));
  lesson.claim(
      allclose(slice(slice(alike, 0, 1, 16), 1, 1, 16), slice(slice(alike, 0, 0, 15), 1, 0, 15)),
      "the dot product of two positions depends only on the distance between them");
  lesson.figure("08-positions", viz::heat_map(table, {.title = "Position vectors of width 32",
                                                      .row_axis = "position",
                                                      .column_axis = "column",
                                                      .min = -1,
                                                      .max = 1,
                                                      .diverging = true}));

  lesson.stage("With positions", "The same model, with one addition.");
  // [with]
  const OneLayer ordered({.positions = true}, rng);
  train_to_mirror(ordered, /*steps=*/2000, /*rate=*/0.003, rng);
  const double with = mirror_accuracy(ordered, rng);
  // [end]
  fmt::print("{:.0f}% of digits right\n", with);
  lesson.claim(with > 95, "with positions, it learns the task");
  lesson.figure("08-weights", viz::panels({draw_weights(blind, "without positions"),
                                           draw_weights(ordered, "with positions")},
                                          {.title = "Attention weights after training"}));

  return lesson.finish();
}
