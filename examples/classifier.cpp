// A vision Transformer learns which way a line runs in a noisy picture. training::run supplies the
// progress bar, checkpoints, log and curves. Stop it with Ctrl-C, and start it again to go on.
#include "heed.hpp"

using namespace heed;

/// Pictures [count, 8, 8], and their classes [count]: 0 is |, 1 is \, 2 is / and 3 is —.
std::pair<Tensor, Tensor> draw_lines(Index count, Rng rng) {
  const Tensor classes = randint(0, 4, {count}, rng);
  std::vector<double> pixels(count * 64);
  for (Index i = 0; i < count; ++i) {
    const Index kind = classes.at({i}), start = rng.integer(0, 8), slope = kind == 2 ? 7 : kind;
    for (Index t = 0; t < 8; ++t) {
      pixels[i * 64 + (kind == 3 ? start * 8 + t : t * 8 + (start + slope * t) % 8)] = 1;
    }
  }
  return {from_values(pixels, {count, 8, 8}) + 0.3 * randn({count, 8, 8}, rng), classes};
}

struct VisionTransformer : nn::Module {
  explicit VisionTransformer(Rng rng)
      : Module("VisionTransformer"),
        embed(register_module("embed", nn::Linear(16, 32, rng))),
        positions(register_parameter("positions", 0.1 * randn({4, 32}, rng))),
        layer(register_module("layer", nn::EncoderLayer({32, 4, 64, nn::Norm::pre}, rng))),
        classify(register_module("classify", nn::Linear(32, 4, rng))) {}

  /// Each of a picture's four patches of 4 × 4 pixels is a token. The result is logits [batch, 4].
  Variable operator()(const Tensor& pictures, nn::Context context = {}) const {
    const Tensor patches = transpose(reshape(pictures, {-1, 2, 4, 2, 4}), 2, 3);
    return classify(mean(layer(embed(reshape(patches, {-1, 4, 16})) + positions, {}, context), 1));
  }

  nn::Linear embed;
  Variable positions;
  nn::EncoderLayer layer;
  nn::Linear classify;
};

struct Lines : training::Task {
  VisionTransformer network{Rng(1)};

  const nn::Module& model() const override { return network; }
  Index batches_per_epoch() const override { return 200; }
  training::Batch batch(Index number) override {
    const auto loss = [this, data = draw_lines(64, Rng(2).fork(number))](nn::Context context) {
      return nn::cross_entropy(network(data.first, context), data.second);
    };
    return {.loss = loss, .tokens = 64};
  }
  training::Validation validate() override {
    const auto [pictures, classes] = draw_lines(1000, Rng(3));
    const Variable logits = network(pictures);
    return {.loss = nn::cross_entropy(logits, classes).item(),
            .metrics = {{"accuracy", sum(argmax(logits.value(), 1) == classes).item() / 1000}}};
  }
};

int main() {
  Lines task;
  const training::Settings settings{.out = "runs/lines", .resume = true, .lr = 3e-3, .epochs = 10};
  const auto display = training::terminal({.draw_curves = viz::learning_curves});
  return training::run(task, settings, display).finished ? 0 : 130;
}
