// Lesson 6: attention is a look-up soft enough to have a gradient.
// Its page is notebooks-md/06-attention.md.
#include <cmath>

#include "examples/support/lesson.hpp"
#include "nn/attention.hpp"
#include "nn/loss.hpp"
#include "nn/softmax.hpp"
#include "optim/adam.hpp"
#include "viz/viz.hpp"

using namespace heed;

namespace {

// [game]
/// The loss over 32 rounds. In each, the six keys get new random values, and query i should fetch
/// value i.
Variable play(const nn::BasicAttention& attention, const Tensor& english, const Tensor& german,
              Rng& rng) {
  const Tensor values = randn({32, 6, 1}, rng);
  const nn::Attended fetched = attention(english,                // [6 queries, 16]
                                         unsqueeze(german, 0),   // [1, 6 keys, 16]
                                         unsqueeze(values, 1));  // [32, 1, 6 keys, 1]
  return nn::mse_loss(fetched.context, values);                  // [32, 6 queries, 1]
}
// [end]

std::string draw_weights(const Tensor& weights, const std::string& title) {
  return viz::heat_map(weights, {.title = title,
                                 .rows = {"cat", "cow", "dog", "hen", "fox", "owl"},
                                 .columns = {"Katze", "Kuh", "Hund", "Henne", "Fuchs", "Eule"},
                                 .row_axis = "query",
                                 .column_axis = "key",
                                 .min = 0,
                                 .max = 1});
}

/// The three steps of one look-up, a column for each key.
std::string draw_steps(const Tensor& query, const Tensor& keys, const Tensor& values) {
  const Tensor scores = matmul(keys, query);
  const Tensor weights = softmax(scores);
  std::vector<viz::Box> boxes = {
      {.text = fmt::format("query {:.0}", query), .color = 0},
      {.text = fmt::format("context {:.3f}", matmul(weights, values).item()), .color = 2},
      {.text = "softmax"}};
  std::vector<viz::Arrow> arrows;
  for (int i = 0; i < keys.size(0); ++i) {
    const int key = static_cast<int>(boxes.size());
    boxes.push_back({.text = fmt::format("key {:.0}", select(keys, 0, i)), .color = 1});
    boxes.push_back({.text = fmt::format("value {:.0}", select(values, 0, i)), .color = 2});
    arrows.push_back({0, key});
    arrows.push_back({key, 2, fmt::format("score {}", scores.at({i}))});
    arrows.push_back({2, key + 1, fmt::format("weight {:.3f}", weights.at({i}))});
    arrows.push_back({key + 1, 1, fmt::format("adds {:.3f}", weights.at({i}) * values.at({i, 0}))});
  }
  return viz::diagram(boxes, arrows, {.title = "Score, weigh, mix"});
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);

  lesson.stage("One query", "Score, weigh, mix. The scores are the logits of lesson 5.");
  // [one]
  const Variable query = parameter(tensor({2, 1}));
  const Tensor keys = tensor({{1, 0}, {0, 1}, {-1, 2}});
  const Tensor values = tensor({{10}, {20}, {30}});

  const Variable scores = matmul(keys, query);       // [3, 2] [2] → [3]
  const Variable weights = nn::softmax(scores);      // [3]
  const Variable context = matmul(weights, values);  // [3] [3, 1] → [1]
  fmt::print("scores {:.0}, weights {:.3}, context {:.3}\n", scores, weights, context);
  // [end]
  const double e = std::exp(1);
  lesson.claim(std::abs(context.item() - (10 * e * e + 20 * e + 30) / (e * e + e + 1)) < 1e-4,
               "the context is the one on paper");
  lesson.figure("06-steps", draw_steps(query.value(), keys, values));

  lesson.stage("Hard and soft", "Nudge the query. Which kind of look-up notices?");
  // [hard]
  for (const Tensor& z : {tensor({2, 1}), tensor({2, 1.1}), tensor({2, 1.2})}) {
    const Tensor match = matmul(keys, z);
    const Tensor hard = index_select(values, 0, argmax(match, 0, true));  // the best key's value
    const Tensor soft = matmul(softmax(match), values);
    fmt::print("query {:.1}: hard {:.2f}, soft {:.2f}\n", z, hard.item(), soft.item());
  }
  context.backward();
  fmt::print("the soft look-up's gradient for the query: {:.2}\n", query.grad());
  // [end]
  lesson.claim(query.grad().at({1}) > 1, "the soft look-up tells the query which way to move");

  lesson.stage("All queries at once", "The first row is the query that we worked by hand.");
  // [matrix]
  const Tensor queries = tensor({{2, 1}, {0, 0}, {-3, 3}, {9, 0}});
  const nn::Attended together = nn::dot_product_attention(queries, keys, values);
  fmt::print("weights\n{:.3}\ncontexts {:.2}\n", together.weights, squeeze(together.context, 1));
  // [end]
  bool as_loop = true;
  for (int i = 0; i < queries.size(0); ++i) {
    const Tensor alone = matmul(softmax(matmul(keys, select(queries, 0, i))), values);
    as_loop = as_loop && allclose(select(together.context.value(), 0, i), alone);
  }
  lesson.claim(as_loop, "each row is what that query gets alone");
  lesson.claim(equal(nn::dot_product_attention(queries, keys, eye(3)).weights.value(),
                     together.weights.value()),
               "other values, even of another width, leave the weights as they were");

  lesson.stage("Learning where to look", "Which scores learn to pair the words? See the figure.");
  // [learn]
  Rng rng(6);
  const Tensor english = randn({6, 16}, rng) / 2;  // fixed: these are not parameters
  const Tensor german = randn({6, 16}, rng) / 2;
  const auto trained = [&](nn::Score score) {
    const nn::BasicAttention attention(16, 16, rng, {.score = score});
    if (attention.parameter_count() == 0) return attention;
    optim::Adam adam(attention.parameters(), {.lr = 0.02});
    for (int step = 0; step < 300; ++step) {
      adam.zero_grad();
      play(attention, english, german, rng).backward();
      adam.step();
    }
    return attention;
  };
  // [end]
  std::vector<std::string> pictures;
  std::vector<double> losses;
  fmt::print("score     parameters    loss  weight on the right key\n");
  for (const auto& [name, score] :
       {std::pair{"dot", nn::Score::dot}, std::pair{"bilinear", nn::Score::bilinear},
        std::pair{"additive", nn::Score::additive}}) {
    const nn::BasicAttention attention = trained(score);
    const Tensor looks =
        attention(english, unsqueeze(german, 0), zeros({1, 6, 1})).weights.value();  // [6, 6]
    losses.push_back(play(attention, english, german, rng).item());
    fmt::print("{:<9} {:>10}  {:6.3f}  {:.2f}\n", name, attention.parameter_count(), losses.back(),
               sum(looks * eye(6)).item() / 6);
    pictures.push_back(draw_weights(looks, name));
  }
  lesson.claim(losses[0] > 0.5, "the plain dot product cannot pair unrelated vectors");
  lesson.claim(losses[1] < 0.01 && losses[2] < 0.01, "both learnt scores get under 0.01");
  lesson.figure("06-scores", viz::panels(pictures, {.title = "The weights that each score gives"}));

  return lesson.finish();
}
