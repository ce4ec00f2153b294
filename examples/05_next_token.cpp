// Lesson 5: a model writes by giving each possible next token a probability.
// Its page is notebooks-md/05-next-token.md.
#include <cmath>
#include <map>

#include "examples/support/lesson.hpp"
#include "nn/embedding.hpp"
#include "nn/linear.hpp"
#include "nn/loss.hpp"
#include "nn/softmax.hpp"
#include "optim/adam.hpp"
#include "viz/heat_map.hpp"

using namespace heed;

namespace {

// [model]
struct NextToken : nn::Module {
  NextToken(Index vocab_size, Index width, Rng& rng)
      : Module("NextToken"),
        embedding(register_module("embedding", nn::Embedding(vocab_size, width, rng))),
        output(register_module("output", nn::Linear(width, vocab_size, rng))) {}

  /// ids [...] → vectors [..., width] → logits [..., vocab_size]
  Variable operator()(const Tensor& ids) const { return output(embedding(ids)); }

  nn::Embedding embedding;
  nn::Linear output;
};
// [end]

/// An id, drawn with the given probabilities.
int draw(const Tensor& probabilities, Rng& rng) {
  double left = rng.uniform();
  int id = 0;
  for (; id + 1 < probabilities.size(0); ++id) {
    left -= probabilities.at({id});
    if (left < 0) break;
  }
  return id;
}

// [write]
std::string write(const NextToken& model, const std::vector<std::string>& vocabulary, Rng& rng) {
  const NoGrad no_grad;  // we are not learning now, so record no graph
  std::string sentence;
  int id = 0;  // <bos>
  while (vocabulary[id] != "<eos>" && sentence.size() < 100) {
    id = draw(nn::softmax(model(tensor(id, DType::int32))).value(), rng);
    sentence += " " + vocabulary[id];
  }
  return sentence;
}
// [end]

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);

  lesson.stage("Softmax", "Three scores become three probabilities. Check that they add up to 1.");
  // [softmax]
  const auto plain_softmax = [](const Tensor& x) { return exp(x) / sum(exp(x)); };
  const Tensor small = tensor({2, 1, 0});
  const Tensor large = small + 1000;
  fmt::print("plain, of {:.0}: {:.3}\n", small, plain_softmax(small));
  fmt::print("plain, of {:.0}: {:.3}\n", large, plain_softmax(large));
  fmt::print("heed's, of {:.0}: {:.3}\n", large, nn::softmax(large));
  // [end]
  lesson.claim(!any(isfinite(plain_softmax(large))), "the formula as written overflows");
  lesson.claim(allclose(nn::softmax(large).value(), plain_softmax(small)),
               "only the differences between logits matter");

  lesson.stage("The loss and its gradient", "Compare the gradient with the probabilities.");
  // [loss]
  const Variable logits = parameter(tensor({2, 1, 0}));
  const Variable surprise = nn::cross_entropy(logits, tensor(1, DType::int32));
  surprise.backward();
  fmt::print("loss {:.3}, gradient {:.3}\n", surprise, logits.grad());
  // [end]
  const Tensor p = plain_softmax(small);
  lesson.claim(allclose(logits.grad(), p - tensor({0, 1, 0})),
               "the gradient is the probabilities, less 1 at the right token");

  lesson.stage("Softmax's Jacobian", "How each probability moves with each logit, twice.");
  bool as_formula = true;
  for (const Tensor& scores : {small, 5 * small}) {
    std::vector<Tensor> rows;
    for (int i = 0; i < 3; ++i) {
      const Variable z = parameter(scores);
      select(nn::softmax(z), 0, i).backward();
      rows.push_back(z.grad());
    }
    const Tensor q = plain_softmax(scores);
    fmt::print("logits {:.0}, probabilities {:.3}\n{:.3}\n", scores, q, stack(rows));
    as_formula = as_formula && allclose(stack(rows), unsqueeze(q, 1) * (eye(3) - q), 1e-4, 1e-6);
  }
  lesson.claim(as_formula, "backward() agrees with the formula");

  lesson.stage("Teacher forcing", "The targets are the inputs, moved one place to the left.");
  // [data]
  const std::vector<std::string> vocabulary = {"<bos>", "the",  "cat",   "cow",
                                               "eats",  "fish", "grass", "<eos>"};
  const Tensor sentences = tensor({{0, 1, 2, 4, 5, 7},   // <bos> the cat eats fish <eos>
                                   {0, 1, 3, 4, 6, 7}},  // <bos> the cow eats grass <eos>
                                  DType::int32);
  const Tensor inputs = slice(sentences, 1, 0, 5);   // all but the last
  const Tensor targets = slice(sentences, 1, 1, 6);  // all but the first
  // [end]
  for (const auto& [name, ids] : {std::pair{"input ", inputs}, std::pair{"target", targets}}) {
    fmt::print("{}", name);
    for (const int id : select(ids, 0, 0).to_ints()) fmt::print(" {:>6}", vocabulary[id]);
    fmt::print("\n");
  }

  lesson.stage("Training", "The loss starts near ln 8 = 2.079. Where does it stop, and why?");
  // [train]
  Rng rng(5);
  const NextToken model(8, 16, rng);
  optim::Adam adam(model.parameters(), {.lr = 0.02});
  for (int step = 0; step <= 200; ++step) {
    const Variable loss = nn::cross_entropy(model(inputs), targets);  // [2, 5, 8] and [2, 5]
    if (step % 50 == 0) fmt::print("step {:3}: loss {:.3}\n", step, loss);
    adam.zero_grad();
    loss.backward();
    adam.step();
  }
  // [end]
  const double last = nn::cross_entropy(model(inputs), targets).item();
  lesson.claim(std::abs(last - 2 * std::log(2) / 5) < 0.005, "the loss stops at 2 ln 2 / 5");
  lesson.figure("05-next-token", viz::heat_map(nn::softmax(model(arange(7))).value(),
                                               {.title = "The probability of each next token",
                                                .rows = {vocabulary.begin(), vocabulary.end() - 1},
                                                .columns = vocabulary,
                                                .row_axis = "this token",
                                                .column_axis = "next token",
                                                .min = 0,
                                                .max = 1,
                                                .decimals = 1}));

  lesson.stage("Writing", "A thousand sentences. The model was shown two; how many does it write?");
  std::map<std::string, int> counts;
  for (int i = 0; i < 1000; ++i) ++counts[write(model, vocabulary, rng)];
  int common = 0;
  for (const auto& [sentence, count] : counts) {
    if (count < 50) continue;
    fmt::print("{:4} times:{}\n", count, sentence);
    common += count;
  }
  fmt::print("{:4} times: something else\n", 1000 - common);
  lesson.claim(
      counts[" the cat eats grass <eos>"] > 180 && counts[" the cow eats fish <eos>"] > 180,
      "by the time it reaches the food, it has forgotten the animal");

  return lesson.finish();
}
