// Lesson 14: a Transformer learns to copy and to reverse, and what it takes to make it learn.
// Its page is notebooks-md/14-training.md.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "autograd/modes.hpp"
#include "examples/support/lesson.hpp"
#include "nn/transformer.hpp"
#include "optim/optim.hpp"
#include "tensor/ops.hpp"
#include "text/batching.hpp"
#include "viz/viz.hpp"

using namespace heed;

namespace {

constexpr std::uint64_t seed = 1;
constexpr int first_digit = 3;  // ids 0, 1 and 2 are <pad>, <bos> and <eos>
constexpr int vocab_size = first_digit + 10;

enum class Task { copy, reverse };

text::TokenPair pair_for(Task task, const text::Ids& source) {
  text::Ids target = source;
  if (task == Task::reverse) std::ranges::reverse(target);
  return {source, target};
}

/// One in ten of the longer sequences is never trained on, and the tests use only those.
bool is_for_testing(const text::Ids& ids) {
  return ids.size() >= 4 && std::accumulate(ids.begin(), ids.end(), 0) % 10 == 0;
}

/// Random sequences of 1 to 6 digits.
text::Batch training_batch(Task task, std::size_t size, Rng& rng) {
  std::vector<text::TokenPair> pairs;
  while (pairs.size() < size) {
    const text::Ids ids = randint(first_digit, vocab_size, {rng.integer(1, 7)}, rng).to_ints();
    if (!is_for_testing(ids)) pairs.push_back(pair_for(task, ids));
  }
  return text::make_batch(pairs);
}

text::Batch test_batch(Task task, Index length) {
  Rng rng(0);
  std::vector<text::TokenPair> pairs;
  while (pairs.size() < 200) {
    const text::Ids ids = randint(first_digit, vocab_size, {length}, rng).to_ints();
    if (is_for_testing(ids)) pairs.push_back(pair_for(task, ids));
  }
  return text::make_batch(pairs);
}

nn::Transformer new_model(Rng& rng, Index layers = 2, nn::Norm norm = nn::Norm::post) {
  return {{.vocab_size = vocab_size,
           .d_model = 32,
           .heads = 4,
           .d_ff = 64,
           .encoder_layers = layers,
           .decoder_layers = layers,
           .norm = norm,
           .dropout = 0},
          rng};
}

struct Recipe {
  Task task = Task::reverse;
  Index steps = 600;
  double peak_rate = 0.01;
  Index warmup = 200;
  double smoothing = 0;
};

/// Returns the mean loss of every 20 steps.
std::vector<double> train(const nn::Transformer& model, const Recipe& recipe, Rng& rng) {
  optim::Adam adam(model.parameters());
  const auto rate = optim::linear_schedule(recipe.peak_rate, recipe.warmup, recipe.steps);
  optim::Trainer trainer(adam, {.schedule = rate});
  std::vector<double> losses;
  while (trainer.steps() < recipe.steps) {
    const text::Batch batch = training_batch(recipe.task, 24, rng);
    const auto loss = [&](nn::Context context) {
      return model.loss(batch.source, batch.target_in, batch.target_out,
                        {.label_smoothing = recipe.smoothing}, context);
    };
    trainer.step(loss, batch.target_tokens);
    if (trainer.steps() % 20 == 0) losses.push_back(trainer.take_mean_loss());
  }
  return losses;
}

/// The model writes on its own, each time taking its likeliest token. Returns the percentage of
/// answers that are right from the first token to <eos>.
double percent_right(const nn::Transformer& model, const text::Batch& batch) {
  const NoGrad no_grad;
  const nn::Memory memory = model.encode(batch.source);
  const Index length = batch.target_out.size(1);
  Tensor written = full({batch.source.size(0), 1}, text::bos_id, DType::int32);
  for (Index i = 0; i < length; ++i) {
    const Variable logits = model.project(select(model.decode(written, memory), 1, -1));
    written = cat({written, argmax(logits.value(), -1, /*keepdim=*/true)}, 1);
  }
  const Tensor answers = slice(written, 1, 1, length + 1);  // without <bos>
  const Tensor wrong = (answers != batch.target_out) & (batch.target_out != text::pad_id);
  return 100 * mean((sum(wrong, 1) == 0).to(DType::float32)).item();
}

/// The probability that the model gives the right token, on average.
double confidence(const nn::Transformer& model, const text::Batch& batch) {
  const Tensor p = softmax(model(batch.source, batch.target_in).value());
  return mean(gather(p, -1, unsqueeze(batch.target_out, -1))).item();
}

std::vector<std::string> spell(const Tensor& ids) {
  std::vector<std::string> words;
  for (const int id : ids.to_ints()) {
    words.push_back(id == text::eos_id ? "<eos>" : fmt::format("{}", id - first_digit));
  }
  return words;
}

std::string draw_attention(const nn::Transformer& model, Task task) {
  const text::Ids source = (from_ints({3, 1, 4, 5, 9, 2}) + first_digit).to_ints();
  const text::Batch batch = text::make_batch({pair_for(task, source)});
  nn::Trace trace;
  model(batch.source, batch.target_in, {.trace = &trace});
  const Tensor heads = cat({trace["decoder.layers.0.cross_attention.weights"].value(),
                            trace["decoder.layers.1.cross_attention.weights"].value()},
                           1);
  return viz::heat_map(mean(select(heads, 0, 0), 0),
                       {.title = task == Task::copy ? "copy" : "reverse",
                        .rows = spell(batch.target_out),
                        .columns = spell(batch.source),
                        .row_axis = "token being written",
                        .column_axis = "source token",
                        .min = 0,
                        .max = 1});
}

viz::Series curve(const std::string& name, const std::vector<double>& losses) {
  return {.name = name, .x = ((arange(std::ssize(losses)) + 1) * 20).to_vector(), .y = losses};
}

std::string draw_losses(const std::vector<viz::Series>& curves, const std::string& title) {
  return viz::line_chart(
      curves, {.title = title, .x = {"step"}, .y = {.label = "training loss (nats)", .min = 0}});
}

std::string draw_schedules() {
  std::vector<viz::Series> curves = {{.name = "linear"}, {.name = "inverse square root"}};
  const std::vector schedules = {optim::linear_schedule(0.01, 200, 600),
                                 optim::inverse_sqrt_schedule(0.01, 200)};
  for (std::size_t i = 0; i < curves.size(); ++i) {
    for (Index step = 5; step <= 600; step += 5) {
      curves[i].x.push_back(step);
      curves[i].y.push_back(schedules[i](step));
    }
  }
  curves[1].dashed = true;
  return viz::line_chart(curves, {.title = "Two schedules with 200 steps of warm-up",
                                  .x = {"step"},
                                  .y = {"learning rate"},
                                  .height = 280});
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);
  Rng rng(seed);

  lesson.stage("A batch", "Find <bos> (1), <eos> (2) and <pad> (0). Which row is shifted?");
  // [batch]
  // 3 1 4 → 4 1 3 and 9 → 9. The id of a digit is the digit plus 3.
  const text::Batch two = text::make_batch({{{6, 4, 7}, {7, 4, 6}}, {{12}, {12}}});
  fmt::print("source\n{}\ntarget_in\n{}\ntarget_out\n{}\n", two.source, two.target_in,
             two.target_out);
  // [end]
  lesson.claim(two.target_tokens == 6, "6 of the 8 places in target_out count towards the loss");

  lesson.stage("One batch first", "The loss should fall to nearly 0. What has been learnt?");
  // [overfit]
  const nn::Transformer parrot = new_model(rng);
  const text::Batch batch = training_batch(Task::reverse, 8, rng);
  optim::Adam adam(parrot.parameters(), {.lr = 0.003});
  for (int step = 0; step <= 200; ++step) {
    const Variable loss = parrot.loss(batch.source, batch.target_in, batch.target_out);
    if (step % 50 == 0) fmt::print("step {:3}  loss {:.3f}\n", step, loss.item());
    adam.zero_grad();
    loss.backward();
    adam.step();
  }
  // [end]
  const text::Batch test = test_batch(Task::reverse, 6);
  const double recited = percent_right(parrot, batch);
  const double guessed = percent_right(parrot, test);
  fmt::print("right: {:.0f}% of that batch, {:.0f}% of new sequences\n", recited, guessed);
  lesson.claim(recited == 100 && guessed < 5, "it knows the batch by heart, and nothing else");

  lesson.stage("Copy and reverse", "Every batch is new now. Then look at the attention figure.");
  const nn::Transformer copier = new_model(rng);
  const nn::Transformer reverser = new_model(rng);
  train(copier, {.task = Task::copy}, rng);
  const std::vector<double> plain_losses = train(reverser, {}, rng);
  const double copied = percent_right(copier, test_batch(Task::copy, 6));
  const double reversed = percent_right(reverser, test);
  const double too_long = percent_right(reverser, test_batch(Task::reverse, 9));
  fmt::print("copy,    6 digits: {:5.1f}% right\n", copied);
  fmt::print("reverse, 6 digits: {:5.1f}% right\n", reversed);
  fmt::print("reverse, 9 digits: {:5.1f}% right\n", too_long);
  lesson.claim(copied > 85 && reversed > 85, "both models handle sequences they have never seen");
  lesson.claim(too_long < 20, "but not lengths they have never seen");
  lesson.figure(
      "14-attention",
      viz::panels({draw_attention(copier, Task::copy), draw_attention(reverser, Task::reverse)},
                  {.title = "Cross-attention, the mean of all heads and layers"}));

  lesson.stage("Warm-up", "Three deeper models start from the same seed and peak rate.");
  // [warmup]
  const auto train_deep = [](nn::Norm norm, Index warmup) {
    Rng same(seed);
    return train(new_model(same, /*layers=*/5, norm), {.warmup = warmup}, same);
  };
  const std::vector<double> cold = train_deep(nn::Norm::post, 0);
  const std::vector<double> warm = train_deep(nn::Norm::post, 200);
  const std::vector<double> pre = train_deep(nn::Norm::pre, 0);
  // [end]
  fmt::print("post-norm, no warm-up: last loss {:.3f}\n", cold.back());
  fmt::print("post-norm, warm-up:    last loss {:.3f}\n", warm.back());
  fmt::print("pre-norm, no warm-up:  last loss {:.3f}\n", pre.back());
  lesson.claim(cold.back() > 1, "without warm-up, the post-norm model is stuck");
  lesson.claim(warm.back() < 0.5 && pre.back() < 0.5, "warm-up mends it, and so does pre-norm");
  lesson.figure("14-schedules", draw_schedules());
  lesson.figure("14-warmup",
                draw_losses({curve("post-norm, no warm-up", cold),
                             curve("post-norm, warm-up", warm), curve("pre-norm, no warm-up", pre)},
                            "Five layers a side, learning to reverse"));

  lesson.stage("Smoothing on paper", "Check it: 0.925 · 0.511 + 0.025 · (2.303 + 1.609 + 2.303).");
  // [paper]
  const Tensor logits = log(tensor({{0.1, 0.2, 0.6, 0.1}}));
  const double hard = nn::cross_entropy(logits, from_ints({2})).item();
  const double soft = nn::cross_entropy(logits, from_ints({2}), {.label_smoothing = 0.1}).item();
  fmt::print("plain {:.3f}, smoothed {:.3f}\n", hard, soft);
  // [end]
  lesson.claim(std::abs(soft - 0.62788) < 1e-4, "that is the number on paper");

  lesson.stage("Label smoothing", "The loss stops near 0.54. Is the model any worse for it?");
  const nn::Transformer modest = new_model(rng);
  const std::vector<double> smoothed_losses = train(modest, {.smoothing = 0.1}, rng);
  const double modest_right = percent_right(modest, test);
  const double modest_confidence = confidence(modest, test);
  fmt::print("smoothing  last loss  p(right token)  right\n");
  fmt::print("{:9.1f}  {:9.3f}  {:14.3f}  {:4.0f}%\n", 0.0, plain_losses.back(),
             confidence(reverser, test), reversed);
  fmt::print("{:9.1f}  {:9.3f}  {:14.3f}  {:4.0f}%\n", 0.1, smoothed_losses.back(),
             modest_confidence, modest_right);
  lesson.claim(smoothed_losses.back() > 0.537 && smoothed_losses.back() < 0.65,
               "the loss comes close to its floor of 0.537, and stays above it");
  lesson.claim(std::abs(modest_confidence - 0.908) < 0.05 && modest_right > 85,
               "the model is about 91% sure, and still right");
  lesson.figure(
      "14-smoothing",
      draw_losses({curve("no smoothing", plain_losses),
                   curve("smoothing 0.1", smoothed_losses),
                   {.name = "its floor", .x = {0, 600}, .y = {0.537, 0.537}, .dashed = true}},
                  "Label smoothing puts a floor under the loss"));

  return lesson.finish();
}
