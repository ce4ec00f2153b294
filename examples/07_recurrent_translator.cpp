// Lesson 7: a recurrent translator forgets long sentences, until its decoder may look back.
// Its page is notebooks-md/07-recurrent-translator.md.
#include "examples/support/lesson.hpp"
#include "examples/support/reversing.hpp"
#include "nn/gru_encoder_decoder.hpp"
#include "optim/optim.hpp"
#include "viz/viz.hpp"

using namespace heed;
using namespace experiment;

namespace {

std::string draw_translator() {
  return viz::diagram(
      {{.text = "h₁", .detail = "reads 3", .color = 0},
       {.text = "h₂", .detail = "reads 1", .color = 0},
       {.text = "h₃", .detail = "reads <eos>", .color = 0},
       {.text = "z₁", .detail = "reads <bos>\nwrites 1", .color = 1},
       {.text = "z₂", .detail = "reads 1\nwrites 3", .color = 1},
       {.text = "z₃", .detail = "reads 3\nwrites <eos>", .color = 1}},
      {{0, 1}, {1, 2}, {2, 3, "one vector", viz::Emphasis::highlighted}, {3, 4}, {4, 5}},
      {.title = "The encoder's states h and the decoder's states z, reversing 3 1"});
}

void print_row(std::string_view name, const std::vector<double>& values) {
  fmt::print("{:<20}{:5.0f}\n", name, fmt::join(values, ""));
}

/// A cell with a state of one number, whose update gate is σ(bias + slope·x) and whose proposal is
/// tanh(x). The rows of each parameter are reset, update, proposal.
nn::GRUCell cell_on_paper(double bias, double slope, Rng& rng) {
  nn::GRUCell cell(1, 1, rng);
  cell.load_state_dict({{"weight_ih", tensor({{0}, {slope}, {1}})},
                        {"bias_ih", tensor({0, bias, 0})},
                        {"weight_hh", zeros({3, 1})},
                        {"bias_hh", zeros({3})}});
  return cell;
}

/// The states after reading 1, 0, 0, 0.
std::vector<double> read_one_then_zeros(const nn::GRUCell& cell) {
  std::vector<double> states;
  Variable h = zeros({1});
  for (const double x : {1, 0, 0, 0}) {
    h = cell(tensor({x}), h);
    states.push_back(h.item());
  }
  return states;
}

}  // namespace

int main(int argc, char** argv) {
  Lesson lesson(argc, argv);
  Rng rng(seed);

  lesson.stage("A memory of one number", "Both cells read 1, 0, 0, 0. Which remembers the 1?");
  const std::vector<double> fading = read_one_then_zeros(cell_on_paper(0, 0, rng));
  const std::vector<double> lasting = read_one_then_zeros(cell_on_paper(4, -8, rng));
  fmt::print("u = σ(0)       {:.3f}\n", fmt::join(fading, "  "));
  fmt::print("u = σ(4 − 8x)  {:.3f}\n", fmt::join(lasting, "  "));
  lesson.claim(fading[3] < 0.05 && lasting[3] > 0.7,
               "a gate that depends on the input can store a value and keep it");

  lesson.stage("The task", "The decoder reads the answer, one place late.");
  const Batch sample = reversing(from_ints({3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}, {1, -1}));
  fmt::print("the encoder reads     {}\n", fmt::join(names(sample.source), " "));
  fmt::print("the decoder reads     {}\n", fmt::join(names(sample.target_in), " "));
  fmt::print("and should predict    {}\n", fmt::join(names(sample.target_out), " "));
  lesson.figure("07-translator", draw_translator());

  lesson.stage("Without attention", "Find the length at which the model starts to fail.");
  // [without]
  nn::GRUEncoderDecoderConfig config = {
      .vocab_size = vocabulary, .embedding_size = 16, .hidden_size = 32, .attention = false};
  const nn::GRUEncoderDecoder forgetful(config, rng);
  train_to_reverse(forgetful, /*steps=*/1600, /*rate=*/0.01, rng);
  const std::vector<double> lengths = {2, 4, 6, 8, 10, 12, 14, 16};
  const std::vector<double> without = exactly_right(forgetful, lengths);
  // [end]
  print_row("digits", lengths);
  print_row("% exactly right", without);
  lesson.claim(without[1] > 90 && without[5] < 35, "it can reverse 4 digits, but seldom 12");

  lesson.stage("What it forgets", "The first digit written was the last one read.");
  const Batch twelve = reversing(randint(0, 10, {500, 12}, rng));
  const Tensor right = translate(forgetful, twelve.source) == twelve.target_out;
  std::vector<double> by_place = (100 * mean(right.to(DType::float32), 0)).to_vector();
  by_place.pop_back();  // <eos>
  print_row("place in the answer", (arange(12) + 1).to_vector());
  print_row("% right", by_place);
  lesson.claim(by_place[0] > by_place[9] + 20, "what it read last, it remembers best");

  lesson.stage("With attention", "The same sizes, the same training. Compare the long ones.");
  // [with]
  config.attention = true;
  const nn::GRUEncoderDecoder attentive(config, rng);
  train_to_reverse(attentive, /*steps=*/1600, /*rate=*/0.01, rng);
  const std::vector<double> with = exactly_right(attentive, lengths);
  // [end]
  print_row("digits", lengths);
  print_row("% exactly right", with);
  lesson.claim(with[5] > 75, "it reverses most sequences of 12 digits");
  lesson.claim(attentive.parameter_count() == forgetful.parameter_count(),
               fmt::format("both models have {} parameters", attentive.parameter_count()));
  lesson.figure(
      "07-accuracy",
      viz::line_chart(
          {{.name = "with attention", .x = lengths, .y = with, .markers = true},
           {.name = "without", .x = lengths, .y = without, .markers = true, .dashed = true}},
          {.title = "Reversing, after training on 1 to 12 digits",
           .x = {"digits in the source"},
           .y = {.label = "% exactly right", .min = 0, .max = 100}}));

  lesson.stage("Where it looks", "Open the figure. Nobody told the model where to look.");
  // [trace]
  nn::Trace trace;
  attentive(sample.source, sample.target_in, {.trace = &trace});
  const Tensor weights = select(trace["weights"].value(), 0, 0);  // [target, source]
  // [end]
  const Tensor looked_at = sum(weights * arange(13, DType::float32), 1);  // the mean position
  lesson.claim(mean(slice(looked_at, 0, 0, 4)).item() > mean(slice(looked_at, 0, 8, 12)).item() + 3,
               "as the decoder writes, its attention moves backwards through the source");
  lesson.figure("07-alignment",
                viz::heat_map(weights, {.title = "The decoder's attention weights",
                                        .rows = names(sample.target_out),
                                        .columns = names(sample.source),
                                        .row_axis = "token to write",
                                        .column_axis = "encoder's state after reading",
                                        .min = 0,
                                        .max = 1}));

  return lesson.finish();
}
