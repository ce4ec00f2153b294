#include "nn/transformer.hpp"

#include <optional>
#include <set>
#include <thread>

#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::nn;
using namespace heed::testing;

namespace {

constexpr TransformerConfig small = {.vocab_size = 11,
                                     .d_model = 8,
                                     .heads = 2,
                                     .d_ff = 12,
                                     .encoder_layers = 2,
                                     .decoder_layers = 2};

/// The small config after `change`.
template <class Change>
TransformerConfig small_but(const Change& change) {
  TransformerConfig config = small;
  change(config);
  return config;
}

Transformer make(const TransformerConfig& config = small) {
  Rng rng(1);
  Transformer model(config, rng);
  model.to(DType::float64);
  return model;
}

Tensor ids(const detail::Literal& rows) { return tensor(rows, DType::int32); }

Tensor source() { return ids({{3, 4, 5, 6, 2}, {7, 8, 2, 0, 0}}); }
Tensor target() { return ids({{1, 9, 10, 3}, {1, 5, 5, 4}}); }

bool alike(const Variable& a, const Variable& b) {
  return difference(a.value(), b.value()) < 1e-12;
}
bool far(const Variable& a, const Variable& b) {
  return a.shape() == b.shape() && difference(a.value(), b.value()) > 1e-3;
}

Trace trace_of(const Transformer& model) {
  Trace trace;
  model(source(), target(), {.trace = &trace});
  return trace;
}

}  // namespace

TEST_CASE("one pass over the target equals decoding it step by step, with and without the cache") {
  for (const Norm norm : {Norm::post, Norm::pre}) {
    for (const Positions positions : {Positions::sinusoidal, Positions::learned}) {
      const Transformer model = make(small_but([&](auto& config) {
        config.norm = norm;
        config.positions = positions;
      }));
      const Memory memory = model.encode(source());
      const Variable whole = model.decode(target(), memory);
      DecoderCache cache = model.start(memory);
      for (const Index end : {1, 3, 4}) {
        const Index begin = cache.length();
        CHECK(
            alike(model.step(slice(target(), 1, begin, end), cache), slice(whole, 1, begin, end)));
        CHECK(alike(model.decode(slice(target(), 1, 0, end), memory), slice(whole, 1, 0, end)));
      }
    }
  }
}

TEST_CASE("after any reordering, the cache gives the same logits as decoding without it") {
  const Transformer model = make();
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::optional<NoGrad> no_grad;  // under which the rows share their source without a copy
    if (seed % 2 == 0) no_grad.emplace();
    Rng rng(seed);
    Tensor sources = source();
    Tensor prefixes = zeros({2, 0}, DType::int32);
    DecoderCache cache = model.start(model.encode(sources));
    for (int step = 0; step < 6; ++step) {
      // Rows are swapped, repeated and dropped, as by a beam.
      const Index rows = rng.uniform() < 0.5 ? sources.size(0) : rng.integer(1, 6);
      const Tensor parents = randint(0, static_cast<int>(sources.size(0)), {rows}, rng);
      const Tensor tokens = randint(1, 11, {rows, 1}, rng);
      sources = index_select(sources, 0, parents);
      prefixes = cat({index_select(prefixes, 0, parents), tokens}, 1);
      cache.reorder(parents.to_ints());
      CHECK(alike(model.project(model.step(tokens, cache)),
                  slice(model(sources, prefixes), 1, step, step + 1)));
    }
  }
}

TEST_CASE("reordered rows share their source for several new tokens too, and under a trace") {
  const Transformer model = make();
  const Tensor parents = from_ints({1, 1, 0});
  const Tensor targets = index_select(target(), 0, parents);
  const Variable whole = model.decode(targets, model.encode(index_select(source(), 0, parents)));
  DecoderCache cache = model.start(model.encode(source()));
  cache.reorder(parents.to_ints());
  CHECK(alike(model.step(slice(targets, 1, 0, 2), cache), slice(whole, 1, 0, 2)));
  Trace trace;
  CHECK(
      alike(model.step(slice(targets, 1, 2, 3), cache, {.trace = &trace}), slice(whole, 1, 2, 3)));
  CHECK(trace["decoder.layers.0.cross_attention.weights"].size(0) == 3);
  CHECK_ERROR(cache.reorder({}), "at least one row");
}

TEST_CASE("a copy of a cache goes its own way") {
  const Transformer model = make();
  const Memory memory = model.encode(source());
  DecoderCache cache = model.start(memory);
  model.step(slice(target(), 1, 0, 2), cache);
  DecoderCache copy = cache;
  model.step(slice(target(), 1, 2, 3), cache);
  model.step(ids({{7}, {7}}), copy);
  CHECK(alike(model.step(slice(target(), 1, 3, 4), cache),
              slice(model.decode(target(), memory), 1, 3, 4)));
}

TEST_CASE("without positions, shuffling the source only shuffles the encoder's states") {
  const Tensor order = from_ints({3, 0, 4, 2, 1});
  const auto change = [&](const Transformer& model) {
    return difference(model.encode(index_select(source(), 1, order)).states.value(),
                      index_select(model.encode(source()).states.value(), 1, order));
  };
  CHECK(change(make(small_but([](auto& config) { config.positions = Positions::none; }))) < 1e-12);
  CHECK(change(make()) > 1e-3);
}

TEST_CASE("later tokens change no earlier output, unless the causal mask is off") {
  const Tensor changed = target();
  slice(changed, 1, 2, 4).fill_(7);
  const auto early = [](const Transformer& model, const Tensor& tokens) {
    return slice(model(source(), tokens), 1, 0, 2).value();
  };
  const Transformer masked = make();
  CHECK(same_bits(early(masked, changed), early(masked, target())));

  const Transformer peeking = make(small_but([](auto& config) { config.causal_mask = false; }));
  CHECK(far(early(peeking, changed), early(peeking, target())));
  CHECK(alike(early(peeking, cat({target(), ids({{0}, {0}})}, 1)), early(peeking, target())));
  CHECK_ERROR(peeking.start(peeking.encode(source())),
              "without the causal mask nothing can be cached");
}

TEST_CASE("a decoder position has exactly no gradient with respect to later positions") {
  Rng rng(2);
  const DecoderLayer layer({.d_model = 8, .heads = 2, .d_ff = 12}, rng);
  const Memory memory = {.states = randn({1, 3, 8}, rng)};
  Trace trace;
  for (const Context context : {Context{}, Context{.trace = &trace}}) {
    const Variable x = parameter(randn({1, 5, 8}, rng));
    select(layer(x, memory, causal_mask(5), context), 1, 2).backward(randn({1, 8}, rng));
    CHECK((sum(abs(x.grad()), -1) != 0).to_ints() == Ints{1, 1, 1, 0, 0});
  }
}

TEST_CASE("cross-attention asks from the target, answers from the source, and ignores padding") {
  const Transformer model = make();
  const Trace trace = trace_of(model);
  const std::string name = "decoder.layers.1.cross_attention.";
  CHECK(trace[name + "query"].shape() == Shape{2, 2, 4, 4});
  CHECK(trace[name + "key"].shape() == Shape{2, 2, 5, 4});
  CHECK(trace[name + "value"].shape() == Shape{2, 2, 5, 4});
  const Tensor weights = trace[name + "weights"].value();
  CHECK(alike(sum(weights, -1), ones({2, 2, 4})));
  CHECK(all((weights > 0) == unsqueeze(padding_mask(source()), 1)));

  const Tensor padded = cat({source(), zeros({2, 3}, DType::int32)}, 1);
  CHECK(same_bits(model(padded, target()).value(), model(source(), target()).value()));
  CHECK(far(model(index_select(source(), 0, from_ints({1, 0})), target()), trace["logits"]));
}

TEST_CASE("a trace holds gradients after backward, and says what it lacks") {
  const Transformer model = make();
  Trace trace;
  CHECK_ERROR(trace["logits"], "the trace is empty");
  model.loss(source(), target(), target(), {}, {.trace = &trace}).backward();
  CHECK(trace["encoder.layers.0.self_attention.weights"].grad().shape() == Shape{2, 2, 5, 5});
  CHECK(trace.contains("decoder.layers.0.feed_forward_residual.output"));
  CHECK_ERROR(trace["weights"], "the trace has no \"weights\"");
}

TEST_CASE("the loss ignores padding, and also an ignore_index of the caller's") {
  const Transformer model = make();
  const Variable expected =
      cross_entropy(model(source(), target()), ids({{9, 10, -100, -100}, {-100, 5, 4, 2}}));
  CHECK(alike(model.loss(source(), target(), ids({{9, 10, 0, 0}, {-100, 5, 4, 2}})), expected));
  CHECK(
      alike(model.loss(source(), target(), ids({{9, 10, 0, 7}, {7, 5, 4, 2}}), {.ignore_index = 7}),
            expected));
}

TEST_CASE("each experiment switch changes what it says, plain and fused alike") {
  const Trace usual = trace_of(make());
  const auto switched = [&](const auto& change) {
    const Transformer model = make(small_but(change));
    Trace trace = trace_of(model);
    CHECK(alike(model(source(), target()), trace["logits"]));
    CHECK(far(trace["logits"], usual["logits"]));
    CHECK(parameter_count(model.config()) == model.parameter_count());
    return trace;
  };
  const std::string scores = "encoder.layers.0.self_attention.scores";
  CHECK(alike(switched([](auto& c) { c.scale_attention = false; })[scores], usual[scores] * 2));
  CHECK(alike(switched([](auto& c) { c.positions = Positions::none; })["encoder.input"],
              usual["encoder.input"] - sinusoidal_positions(5, 8, 0, DType::float64)));
  CHECK(all(switched([](auto& c) { c.causal_mask = false; })["decoder.layers.0.self_attention.mask"]
                .value()));
  switched([](auto& c) { c.residuals = false; });
  switched([](auto& c) { c.positions = Positions::learned; });
  switched([](auto& c) { c.norm = Norm::pre; });
  switched([](auto& c) { c.norm = Norm::none; });
}

TEST_CASE("without residuals, a silent last sublayer leaves nothing of the input") {
  for (const bool residuals : {true, false}) {
    const Transformer model = make(small_but([&](auto& config) { config.residuals = residuals; }));
    const NamedTensors weights = model.state_dict();
    weights.at("encoder.layers.1.feed_forward.down.weight").fill_(0);
    weights.at("decoder.layers.1.feed_forward.down.weight").fill_(0);
    CHECK(any(model.encode(source()).states.value() != 0) == residuals);
    CHECK(any(model(source(), target()).value() != 0) == residuals);
  }
}

TEST_CASE("the parameters have the names of the file format") {
  for (const Norm norm : {Norm::post, Norm::pre}) {
    std::vector<std::string> modules;
    const auto add_layer = [&](const std::string& layer,
                               const std::vector<std::string>& attentions) {
      for (const std::string& attention : attentions) {
        for (const char* part : {".query", ".key", ".value", ".output", "_residual.norm"}) {
          modules.push_back(fmt::format("{}.{}{}", layer, attention, part));
        }
      }
      for (const char* part : {".up", ".down", "_residual.norm"}) {
        modules.push_back(fmt::format("{}.feed_forward{}", layer, part));
      }
    };
    add_layer("encoder.layers.0", {"self_attention"});
    add_layer("decoder.layers.0", {"self_attention", "cross_attention"});
    add_layer("decoder.layers.1", {"self_attention", "cross_attention"});
    if (norm == Norm::pre) modules.insert(modules.end(), {"encoder.norm", "decoder.norm"});
    std::set<std::string> expected = {"embedding.weight"};
    for (const std::string& module : modules)
      expected.insert({module + ".weight", module + ".bias"});

    const Transformer model = make(small_but([&](auto& config) {
      config.norm = norm;
      config.encoder_layers = 1;
    }));
    std::set<std::string> names;
    for (const auto& [name, weight] : model.named_parameters()) names.insert(name);
    CHECK(names == expected);
    CHECK(parameter_count(model.config()) == model.parameter_count());
  }
  // 37,000 × 512 for the embedding, 3,152,384 an encoder layer and 4,204,032 a decoder layer.
  CHECK(parameter_count({.vocab_size = 37000}) == 63082496);
}

TEST_CASE("weights start Xavier-uniform, embeddings at variance 1 / d_model, and biases at 0") {
  Rng rng(3);
  const Transformer model({200, 128, 4, 256, 1, 1}, rng);
  for (const auto& [name, weight] : model.state_dict()) {
    CAPTURE(name);
    if (weight.dim() == 1) {
      CHECK(all(weight == (name.ends_with("norm.weight") ? 1 : 0)));
      continue;
    }
    double variance =
        name == "embedding.weight" ? 1.0 / 128 : 2.0 / (weight.size(0) + weight.size(1));
    if (name.find("attention") != std::string::npos && !name.ends_with("output.weight"))
      variance /= 2;
    CHECK(std::abs(mean(weight * weight).item() / variance - 1) <
          5 * std::sqrt(2.0 / weight.numel()));
  }
}

TEST_CASE("several threads can run one model at once, each with its own dropout and trace") {
  const Transformer model = make();
  const auto run = [&](int seed) {
    Rng rng(seed);
    Trace trace;
    const Context context = {.dropout = &rng, .trace = seed % 2 == 0 ? &trace : nullptr};
    DecoderCache cache = model.start(model.encode(source(), context), context);
    return model.project(model.step(target(), cache, context), context).value();
  };
  std::vector<Tensor> results(40);
  std::vector<std::thread> threads(4);
  for (int first = 0; first < 4; ++first) {
    threads[first] = std::thread([&, first] {
      for (int seed = first; seed < 40; seed += 4) results[seed] = run(seed);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int seed = 0; seed < 40; ++seed) CHECK(same_bits(results[seed], run(seed)));
  CHECK(far(results[1], results[3]));
}

TEST_CASE("anomaly mode passes a healthy model, and finds the layer with a NaN weight") {
  const Transformer model = make();
  const DetectAnomaly detect;
  Trace trace;
  const auto train = [&](Context context) {
    model.loss(source(), target(), target(), {.label_smoothing = 0.1}, context).backward();
  };
  CHECK_NOTHROW(train({}));
  CHECK_NOTHROW(train({.trace = &trace}));
  model.state_dict().at("decoder.layers.1.cross_attention.key.bias").set_({3}, not_a_number);
  CHECK_ERROR(train({}),
              "linear: its result is not finite: element 3 of [2, 5, 8] is nan\n"
              "  in decoder.layers.1.cross_attention.key");
  CHECK_ERROR(train({.trace = &trace}), "is nan\n  in decoder.layers.1.cross_attention.key");
}

TEST_CASE("a Transformer refuses a bad config, bad ids and a wrong cache, with the module's path") {
  CHECK_ERROR(make({}), "vocab_size must be at least 1, not 0");
  CHECK_ERROR(make(small_but([](auto& c) { c.heads = 3; })), "d_model 8 cannot be split into 3");
  CHECK_ERROR(parameter_count(small_but([](auto& c) { c.dropout = -0.5; })), "not -0.5");
  const Transformer model = make(small_but([](auto& config) {
    config.positions = Positions::learned;
    config.max_positions = 5;
  }));
  CHECK_ERROR(model(ids({3, 2}), target()), "the source must be [batch, length], not [2]");
  CHECK_ERROR(model(zeros({2, 2}), target()), "the source must be int32, not float32");
  CHECK_ERROR(model(ids({{3}}), target()), "the target has 2 rows, but the source has 1");
  CHECK_ERROR(model.encode(ids({{11}})), "id 11 is out of range");
  CHECK_ERROR(model.encode(ids({{-1}})), "below 11\n  in embedding");
  CHECK_ERROR(model.encode(ones({1, 6}, DType::int32)), "6 tokens, but only 5 positions");
  CHECK_ERROR(model.loss(source(), target(), source()), "the targets [2, 5] must have the shape");
  CHECK_ERROR(model.decode(target(), {.states = zeros({2, 5, 7}, DType::float64)}),
              "needs a last axis of 8\n  in decoder.layers.0.cross_attention.key");
  DecoderCache cache;
  CHECK_ERROR(model.step(target(), cache), "get it from start()");
  cache = model.start(model.encode(source()));
  CHECK_ERROR(cache.reorder({0, 2}), "row 2 is out of range");
}
