#include "examples/exercises/18_cache.hpp"

#include "examples/exercises/solutions/18_cache.hpp"
#include "examples/support/checker.hpp"

using namespace heed;

namespace {

using Row = const Tensor&;
using Step = Tensor (*)(Row, Row, Row, Tensor&, Tensor&);

/// The contexts of the first `count` positions of the lesson's case, widened to d = 4 so that the
/// division by √4 leaves the same scores.
Tensor run(Step step, Index count) {
  const Tensor q = tensor({{2, 0, 0, 0}, {4, 0, 0, 0}, {2, 0, 0, 0}});
  const Tensor k = log(tensor({{1, 1, 1, 1}, {2, 1, 1, 1}, {5, 1, 1, 1}}));
  const Tensor v = tensor({{8, 1, 0, 0}, {16, 0, 1, 0}, {24, 0, 0, 1}});
  Tensor keys = zeros({0, 4}), values = zeros({0, 4});
  std::vector<Tensor> contexts(count);
  for (Index i = 0; i < count; ++i) {
    contexts[i] =
        step(slice(q, 0, i, i + 1), slice(k, 0, i, i + 1), slice(v, 0, i, i + 1), keys, values);
  }
  return cat(contexts);
}

Tensor attend(Row q, const Tensor& keys, const Tensor& values, int axis = -1) {
  return matmul(softmax(matmul(q, transpose(keys)) / 2, axis), values);
}

}  // namespace

int main(int argc, char** argv) {
  return checker::check(
      argc, argv, exercise::attend_step, solution::attend_step,
      {
          {"one step, with v = [8, 1, 0, 0]", [](auto f) { return run(f, 1); },
           tensor({{8, 1, 0, 0}})},
          {"three steps, whose weights should be [1], [1, 4] / 5 and [1, 2, 5] / 8",
           [](auto f) { return run(f, 3); },
           tensor({{8, 1, 0, 0}, {14.4, 0.2, 0.8, 0}, {20, 0.125, 0.25, 0.625}})},
      },
      {
          {"Each step sees only itself. Assign the longer tensors to keys and values, and attend "
           "to those.",
           [](Row q, Row k, Row v, Tensor&, Tensor&) { return attend(q, k, v); }},
          {"A position attends to itself too. Add k and v to the cache first.",
           [](Row q, Row k, Row v, Tensor& keys, Tensor& values) {
             Tensor context = attend(q, keys, values);
             keys = cat({keys, k});
             values = cat({values, v});
             return context;
           }},
          {"The scores are not scaled. Divide them by √d, as in lesson 9.",
           [](Row q, Row k, Row v, Tensor& keys, Tensor& values) {
             return solution::attend_step(q * 2, k, v, keys, values);
           }},
          {"You divided by d. Divide by its square root.",
           [](Row q, Row k, Row v, Tensor& keys, Tensor& values) {
             return solution::attend_step(q / 2, k, v, keys, values);
           }},
          {"The scores are one row, [1, past + 1]. Take softmax along the last axis.",
           [](Row q, Row k, Row v, Tensor& keys, Tensor& values) {
             solution::attend_step(q, k, v, keys, values);
             return attend(q, keys, values, 0);
           }},
          {"Every step sees only the first position. The query is the last one, so it needs no "
           "mask.",
           [](Row q, Row k, Row v, Tensor& keys, Tensor& values) {
             solution::attend_step(q, k, v, keys, values);
             return slice(values, 0, 0, 1);
           }},
      });
}
