#include "examples/exercises/06_attention.hpp"

#include <cmath>

#include "examples/exercises/solutions/06_attention.hpp"
#include "examples/support/checker.hpp"

using namespace heed;

namespace {

enum class Slip { wrong_axis, no_softmax, no_w, w_transposed, keys_as_is, mixes_keys, weights };

template <Slip slip>
Tensor attempt(const Tensor& queries, const Tensor& w, const Tensor& keys, const Tensor& values) {
  const Tensor turned =
      slip == Slip::no_w ? queries : matmul(queries, slip == Slip::w_transposed ? transpose(w) : w);
  const Tensor scores = matmul(turned, slip == Slip::keys_as_is ? keys : transpose(keys));
  if (slip == Slip::no_softmax) return matmul(scores, values);
  const Tensor weights = softmax(scores, slip == Slip::wrong_axis ? 0 : -1);
  return slip == Slip::weights ? weights
                               : matmul(weights, slip == Slip::mixes_keys ? keys : values);
}

}  // namespace

int main(int argc, char** argv) {
  const double e = std::exp(1);
  const double on_paper = (10 * e * e + 20 * e + 30) / (e * e + e + 1);
  const Tensor keys = tensor({{1, 0}, {0, 1}, {-1, 2}});
  const Tensor values = tensor({{10}, {20}, {30}});
  return checker::check(
      argc, argv, exercise::bilinear_attention, solution::bilinear_attention,
      {
          {"the lesson's query [[2, 1]], keys and values, with W = [[1, 0], [0, 1]]",
           [&](auto f) { return f(tensor({{2, 1}}), eye(2), keys, values); }, tensor({{on_paper}})},
          // The scores are [[0, 1], [2, 2]].
          {"queries [[1, 0], [0, 1]], W [[0, 1], [2, 0]], keys [[1, 0], [1, 1]], values [[10], "
           "[20]]",
           [](auto f) {
             return f(eye(2), tensor({{0, 1}, {2, 0}}), tensor({{1, 0}, {1, 1}}),
                      tensor({{10}, {20}}));
           },
           tensor({{(10 + 20 * e) / (1 + e)}, {15}})},
          {"narrow queries [[1], [0]] with W = [[2, 1]], and the lesson's keys and values",
           [&](auto f) { return f(tensor({{1}, {0}}), tensor({{2, 1}}), keys, values); },
           tensor({{on_paper}, {20}})},
      },
      {
          {"Softmax ran over the queries. Each query's weights must add up to 1: use axis -1.",
           attempt<Slip::wrong_axis>},
          {"You mixed the values by the raw scores. Turn them into weights with softmax.",
           attempt<Slip::no_softmax>},
          {"That is the plain dot product. W belongs between the queries and the keys.",
           attempt<Slip::no_w>},
          {"W is the wrong way round. It is [d_q, d_k], so the queries multiply it as it is.",
           attempt<Slip::w_transposed>},
          {"Each key is a row, and matmul wants it as a column. Transpose the keys.",
           attempt<Slip::keys_as_is>},
          {"You mixed the keys. Keys decide the weights; it is the values that get mixed.",
           attempt<Slip::mixes_keys>},
          {"Those are the weights. One step remains: use them to mix the values.",
           attempt<Slip::weights>},
      });
}
