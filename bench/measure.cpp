// Times heed from inside, so that loading a model or a file is left out as it is for the peers.
// Each command prints one JSON object.
//
//   heed_measure THREADS peak
//   heed_measure THREADS bandwidth
//   heed_measure THREADS translate MODEL SOURCE BEAM BATCH_SIZE WEIGHTS
//   heed_measure THREADS generate MODEL WEIGHTS PROMPT_TOKENS NEW_TOKENS [DEVICE]
//   heed_measure THREADS encode TOKENIZER FILE
//   heed_measure THREADS bpe VOCAB_SIZE FILE...
//   heed_measure THREADS attention LENGTH fused|plain
//   heed_measure THREADS train D_MODEL LAYERS VOCAB_SIZE SENTENCES STEPS
//
// Before a command, `slowed` halves the speed of one worker, and `equal` gives all threads equal
// shares of the work.
#include <chrono>
#include <fstream>
#include <optional>

#include <nlohmann/json.hpp>

#include "base/parallel.hpp"
#include "bench/peak.hpp"
#include "bench/slow_worker.hpp"
#include "cli/shared_flags.hpp"
#include "heed.hpp"
#include "nn/fused/fused.hpp"

namespace {

using nlohmann::json;
using Strings = std::vector<std::string>;

using Clock = std::chrono::steady_clock;

double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = Clock::now();
  work();
  return seconds_between(start, Clock::now());
}

Strings lines_of(const Strings& files) {
  Strings lines;
  for (const std::string& file : files) {
    std::ifstream stream(file);
    if (!stream) throw heed::Error("cannot read {}", file);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
  }
  return lines;
}

heed::WeightFormat format_named(const std::string& name) {
  return heed::cli::WeightsFlag{name}.format();
}

/// Tokens a second in reading a prompt of random ids, and then in generating greedily.
json generate(heed::lm::Model model, int prompt_tokens, int new_tokens) {
  model.end_tokens.clear();
  heed::Rng rng(1);
  const heed::text::Ids prompt =
      heed::randint(0, model.tokenizer.size(), {prompt_tokens}, rng).to_ints();
  heed::lm::GenerateOptions options = {.max_tokens = 1, .sampling = {.temperature = 0}};
  // An untimed start-up, as llama-bench has.
  const heed::text::Ids beginning(prompt.begin(), prompt.begin() + std::min(prompt_tokens, 512));
  heed::lm::generate(model, beginning, rng, options);

  std::vector<Clock::time_point> times = {Clock::now()};
  options.max_tokens = 1 + new_tokens;  // the first comes with the prompt
  options.on_token = [&](int, std::string_view) { times.push_back(Clock::now()); };
  heed::lm::generate(model, prompt, rng, options);
  return {{"prompt", prompt_tokens / seconds_between(times[0], times[1])},
          {"generate", new_tokens / seconds_between(times[1], times.back())}};
}

json encode(const heed::text::GptTokenizer& tokenizer, const std::string& file) {
  const std::string text = heed::text::TextReader(file).rest();
  heed::text::Ids ids;
  const double seconds = seconds_of([&] { ids = tokenizer.encode(text); });
  return {{"seconds", seconds}, {"tokens", ids.size()}};
}

json translate(const heed::seq2seq::Translator& translator, const Strings& sentences, int beam,
               int batch_size) {
  const heed::seq2seq::TranslateOptions options = {.beam = beam, .batch_size = batch_size};
  translator.translate(sentences.at(0), options);  // untimed start-up
  Strings outputs;
  const double seconds =
      seconds_of([&] { outputs = translator.translate_batch(sentences, options); });
  return {{"seconds", seconds}, {"outputs", outputs}};
}

json bpe(int vocab_size, const Strings& lines) {
  std::optional<heed::text::Tokenizer> tokenizer;
  const double learn =
      seconds_of([&] { tokenizer = heed::text::Tokenizer::learn(lines, vocab_size); });
  std::vector<heed::text::Ids> encoded;
  const double encode = seconds_of([&] { encoded = tokenizer->encode_lines(lines); });
  std::size_t tokens = 0;
  for (const heed::text::Ids& ids : encoded) tokens += ids.size();
  return {{"learn", learn}, {"encode", encode}, {"tokens", tokens}};
}

/// Causal self-attention with four heads, forward and backward. The caller watches its memory.
json attention(heed::Index length, bool fused) {
  heed::Rng rng(1);
  const heed::Variable x = heed::parameter(heed::randn({4, length, 64}, rng));
  const heed::nn::Mask causal = heed::nn::causal_mask(length);
  const double seconds = seconds_of([&] {
    sum(fused ? heed::nn::fused::attention(x, x, x, causal, 1.0 / 8)
              : heed::nn::scaled_dot_product_attention(x, x, x, causal).context)
        .backward();
  });
  return {{"seconds", seconds}};
}

/// Steps a second, over the second half of them, on a batch of random sentences of 16 tokens.
json train(int d_model, int layers, int vocab_size, int sentences, int steps) {
  heed::Rng rng(1);
  const heed::nn::Transformer model({.vocab_size = vocab_size,
                                     .d_model = d_model,
                                     .heads = 4,
                                     .d_ff = 2 * d_model,
                                     .encoder_layers = layers,
                                     .decoder_layers = layers},
                                    rng);
  heed::optim::Adam adam(model.parameters(), {.lr = 1e-4});
  const heed::Tensor ids = heed::randint(3, vocab_size, {sentences, 16}, rng);
  const auto half = [&] {
    for (int step = 0; step < steps / 2; ++step) {
      adam.zero_grad();
      model.loss(ids, ids, ids, {}, {.dropout = &rng}).backward();
      adam.step();
    }
  };
  half();
  return {{"train", steps / 2.0 / seconds_of(half)}};
}

json run(Strings args) {
  heed::set_num_threads(std::stoi(args.at(0)));
  for (; args.at(1) == "slowed" || args[1] == "equal"; args.erase(args.begin() + 1)) {
    args[1] == "slowed" ? slow_one_worker() : heed::base::keep_shares_equal();
  }
  const std::string& command = args[1];
  const auto number = [&](std::size_t i) { return std::stoi(args.at(i)); };
  if (command == "train") return train(number(2), number(3), number(4), number(5), number(6));
  if (command == "peak") return {{"flops", peak_flops()}};
  if (command == "bandwidth") return {{"bytes", memory_bandwidth()}};
  if (command == "generate") {
    const heed::lm::Model model = heed::lm::load_model(args.at(2), format_named(args.at(3)));
    if (args.size() > 6) model.network.to(heed::device_named(args[6]));
    return generate(model, number(4), number(5));
  }
  if (command == "encode") return encode(heed::text::GptTokenizer::load(args.at(2)), args.at(3));
  if (command == "translate") {
    return translate({args.at(2), format_named(args.at(6))}, lines_of({args.at(3)}), number(4),
                     number(5));
  }
  if (command == "bpe") {
    const int vocab_size = number(2);
    return bpe(vocab_size, lines_of({args.begin() + 3, args.end()}));
  }
  if (command == "attention") return attention(number(2), args.at(3) == "fused");
  throw heed::Error("there is no command {}", command);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    fmt::print("{}\n", run({argv + 1, argv + argc}).dump());
  } catch (const std::exception& error) {
    fmt::print(stderr, "heed_measure: {}\n", error.what());
    return 1;
  }
}
