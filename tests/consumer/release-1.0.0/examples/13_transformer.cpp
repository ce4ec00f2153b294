// Lesson 13: the parts put together, and one sentence followed through them.
// Its page is notebooks-md/13-transformer.md.
#include "examples/support/lesson.hpp"
#include "examples/support/reversing.hpp"
#include "nn/attention.hpp"
#include "nn/transformer.hpp"
#include "optim/optim.hpp"
#include "viz/viz.hpp"

using namespace heed;
using namespace experiment;

namespace {

std::string draw_model() {
  const std::vector<viz::Box> boxes = {
      {.text = "source", .detail = "m ids"},
      {.text = "embedding + positions", .detail = "[m, d_model]"},
      {.text = "self-attention", .detail = "source asks source", .color = 0},
      {.text = "feed-forward", .detail = "[m, d_model]", .color = 0},
      {.text = "target so far", .detail = "n ids"},
      {.text = "embedding + positions", .detail = "[n, d_model]"},
      {.text = "masked self-attention", .detail = "target asks earlier target", .color = 1},
      {.text = "cross-attention",
       .detail = "target asks source",
       .emphasis = viz::Emphasis::highlighted,
       .color = 1},
      {.text = "feed-forward", .detail = "[n, d_model]", .color = 1},
      {.text = "scores of the next token", .detail = "[n, vocabulary]"}};
  return viz::diagram(
      boxes,
      {{0, 1},
       {1, 2},
       {2, 3},
       {3, 7, "keys, values"},
       {4, 5},
       {5, 6},
       {6, 7, "queries"},
       {7, 8},
       {8, 9}},
      {.title = "A Transformer with one layer a side", .direction = viz::Direction::top_down});
}

/// One attention of a traced sentence, averaged over its heads.
std::string draw_attention(const nn::Trace& trace, const std::string& name,
                           const std::string& title, const Tensor& queries, const Tensor& keys) {
  return viz::heat_map(mean(select(trace[name + ".weights"].value(), 0, 0), 0),
                       {.title = title,
                        .rows = names(queries),
                        .columns = names(keys),
                        .row_axis = "query",
                        .column_axis = "key",
                        .visible = select(select(trace[name + ".mask"].value(), 0, 0), 0, 0),
                        .min = 0,
                        .max = 1});
}

void print_shapes(const nn::Trace& trace, const std::string& module,
                  const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    const std::string name = fmt::format("{}{}", module, part);
    fmt::print("{:<50} {}\n", name, trace[name].shape());
  }
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);
  Rng rng(seed);

  lesson.stage("Cross-attention", "Two target tokens ask three source tokens. Count the rows.");
  // [cross]
  const Tensor source = tensor({{1, 0}, {0, 1}, {1, 1}});
  const Tensor target = tensor({{0, 0}, {2, -1}});
  const nn::Attended cross = nn::scaled_dot_product_attention(target, source, source);
  fmt::print("weights\n{:.2}\ncontext\n{:.2}\n", cross.weights, cross.context);
  // [end]
  lesson.claim(
      allclose(cross.context.value(), tensor({{2.0 / 3, 2.0 / 3}, {0.926, 0.380}}), 0, 0.01),
      "each target token gets a row, and it is a mix of the source");

  lesson.stage("Wired wrongly", "The source supplies the queries and keys instead.");
  // [wrong]
  lesson.expect_error([&] { nn::scaled_dot_product_attention(source, source, target); });
  // [end]

  lesson.stage("The model", "Work out the number of parameters before you look.");
  // [model]
  const nn::Transformer model({.vocab_size = vocabulary,
                               .d_model = 32,
                               .heads = 4,
                               .d_ff = 64,
                               .encoder_layers = 1,
                               .decoder_layers = 1,
                               .dropout = 0},
                              rng);
  // [end]
  fmt::print("this model has {} parameters\n", model.parameter_count());
  fmt::print("the paper's base model, with 37000 tokens, has {:.0f}\n",
             nn::parameter_count({.vocab_size = 37000}));
  lesson.claim(model.parameter_count() == 416 + 3 * 4224 + 2 * 4192 + 5 * 64,
               "the count is the one on paper");
  lesson.figure("13-model", draw_model());

  lesson.stage("Through the encoder", "Five source tokens. The 5 never goes away.");
  // [trace]
  const Batch batch = reversing(from_ints({3, 1, 4, 5}, {1, 4}));  // 3 1 4 5 <eos>
  const Tensor so_far = slice(batch.target_in, 1, 0, 3);           // <bos> 5 4
  nn::Trace trace;
  const Variable logits = model(batch.source, so_far, {.trace = &trace});
  // [end]
  print_shapes(trace, "encoder.", {"input"});
  print_shapes(trace, "encoder.layers.0.self_attention",
               {".query", ".key", ".value", ".weights", ".context", "_residual.output"});
  print_shapes(trace, "encoder.", {"output"});

  lesson.stage("Through the decoder", "Three target tokens. Find where the 3 meets the 5.");
  print_shapes(trace, "decoder.", {"input"});
  print_shapes(trace, "decoder.layers.0.self_attention", {".weights", "_residual.output"});
  print_shapes(trace, "decoder.layers.0.cross_attention",
               {".query", ".key", ".value", ".weights", ".context", "_residual.output"});
  print_shapes(trace, "", {"decoder.output", "logits"});
  const Tensor padded = cat({batch.source, full({1, 3}, nn::pad_id, DType::int32)}, 1);
  lesson.claim(allclose(model(padded, so_far).value(), logits.value(), 1e-4, 1e-4),
               "three <pad> after the source change no score");

  lesson.stage("Training", "The task of lesson 7. Look at both sides of length 12.");
  // [training]
  train_to_reverse(model, /*steps=*/4000, /*rate=*/0.005, rng);
  const std::vector<double> lengths = {2, 4, 6, 8, 10, 12, 14, 16};
  const std::vector<double> right = exactly_right(model, lengths);
  // [end]
  fmt::print("digits          {:5.0f}\n", fmt::join(lengths, ""));
  fmt::print("% exactly right {:5.0f}\n", fmt::join(right, ""));
  lesson.claim(right[1] > 90 && right[5] > 80,
               "it reverses sequences as long as those it trained on");
  lesson.claim(right[7] < 20, "it fails on much longer ones");
  const Batch sample = reversing(from_ints({3, 1, 4, 1, 5, 9, 2}, {1, -1}));
  nn::Trace seen;
  model(sample.source, sample.target_in, {.trace = &seen});
  lesson.figure(
      "13-attentions",
      viz::panels(
          {draw_attention(seen, "encoder.layers.0.self_attention", "encoder self-attention",
                          sample.source, sample.source),
           draw_attention(seen, "decoder.layers.0.self_attention", "decoder self-attention",
                          sample.target_in, sample.target_in),
           draw_attention(seen, "decoder.layers.0.cross_attention", "cross-attention",
                          sample.target_in, sample.source)},
          {.title = "The three attentions, each averaged over its four heads", .columns = 2}));

  lesson.stage("Cutting the bridge", "Cross-attention is the decoder's only view of the source.");
  // [cut]
  const Batch test = reversing(randint(0, 10, {200, 8}, rng));
  const auto digits_right = [&](const nn::Memory& memory) {
    const Tensor guesses = argmax(model.project(model.decode(test.target_in, memory)).value(), -1);
    return percent(slice(guesses == test.target_out, 1, 0, 8));
  };
  const nn::Memory memory = model.encode(test.source);
  const double cut = digits_right({.states = memory.states, .visible = !memory.visible});
  const double whole = digits_right(memory);
  // [end]
  fmt::print("source hidden: {:.0f}% of digits right\nsource visible: {:.0f}%\n", cut, whole);
  lesson.claim(cut < 15 && whole > 95, "without cross-attention, it does no better than guessing");

  return lesson.finish();
}
