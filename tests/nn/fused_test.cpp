// Each fused form against the plain formula that it stands in for, in values and gradients.
#include "nn/fused/fused.hpp"

#include "nn/activations.hpp"
#include "nn/attention.hpp"
#include "nn/gated_feed_forward.hpp"
#include "nn/grouped_attention.hpp"
#include "nn/rms_norm.hpp"
#include "nn/transformer.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::nn;
using namespace heed::testing;

namespace {

using Inputs = std::vector<Variable>;
using Form = std::function<Variable(const Inputs&)>;

/// The form's value, followed by the gradient of each input.
std::vector<Tensor> run(const Form& form, const std::vector<Tensor>& values,
                        Layout layout = Layout::dense) {
  Inputs inputs;
  for (const Tensor& value : values) inputs.push_back(parameter(laid_out(value, layout)));
  const Variable output = form(inputs);
  Rng rng(99);
  output.backward(laid_out(rand(output.shape(), rng, output.dtype()) + 0.5, layout));
  std::vector results{output.value()};
  for (const Variable& input : inputs) results.push_back(input.grad());
  return results;
}

void check_agree(const Form& fast, const Form& plain, const std::vector<Tensor>& values) {
  for (const DType dtype : float_dtypes) {
    std::vector<Tensor> inputs;
    std::vector<Shape> shapes;
    Index numbers = 0;
    for (const Tensor& value : values) {
      inputs.push_back(value.to(dtype));
      shapes.push_back(value.shape());
      numbers += value.numel();
    }
    const std::vector<Tensor> expected = run(plain, inputs);
    for (const Layout layout : layouts) {
      if (numbers > 20000 && layout != Layout::dense) continue;
      INFO(fmt::format("{}, inputs {}, layout {}", dtype, shapes, static_cast<int>(layout)));
      const std::vector<Tensor> actual = run(fast, inputs, layout);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        CAPTURE(i);
        CHECK(actual[i].dtype() == dtype);
        CHECK(difference(actual[i], expected[i]) < rounding(dtype));
      }
    }
    const NoGrad no_grad;
    CHECK(difference(fast({inputs.begin(), inputs.end()}).value(), expected[0]) < rounding(dtype));
  }
}

void check_attention(const Shape& query, const Shape& key, const Shape& value,
                     const Mask& visible) {
  Rng rng(3);
  INFO(fmt::format("mask {}", visible.shape()));
  const double scale = 1 / std::sqrt(query.back());
  check_agree([&](const Inputs& x) { return fused::attention(x[0], x[1], x[2], visible, scale); },
              [&](const Inputs& x) {
                return scaled_dot_product_attention(x[0], x[1], x[2], visible).context;
              },
              {randn(query, rng), randn(key, rng), randn(value, rng)});
}

void check_loss(const Tensor& targets, Index width, Index classes,
                const CrossEntropyOptions& options) {
  Rng rng(4);
  Shape shape = targets.shape();
  shape.push_back(width);
  check_agree(
      [&](const Inputs& x) { return fused::linear_cross_entropy(x[0], x[1], targets, options); },
      [&](const Inputs& x) { return cross_entropy(linear(x[0], x[1]), targets, options); },
      {randn(shape, rng), randn({classes, width}, rng) / std::sqrt(width)});
}

/// Random sentences. The first fills its row, and the others end in padding.
Tensor sentences(Index batch, Index length, int vocab_size, Rng& rng) {
  const Tensor lengths = randint(1, static_cast<int>(length), {batch, 1}, rng);
  lengths.set_({0, 0}, length);
  return where(arange(length) < lengths, randint(1, vocab_size, {batch, length}, rng), pad_id);
}

TransformerConfig odd_config(Norm norm) {
  return {.vocab_size = 37,
          .d_model = 18,
          .heads = 3,
          .d_ff = 21,
          .encoder_layers = 2,
          .decoder_layers = 2,
          .norm = norm,
          .dropout = 0.2};
}

}  // namespace

TEST_CASE("fused linear equals the plain form, with and without bias and ReLU") {
  Rng rng(1);
  const std::vector<std::pair<Shape, Index>> sizes = {
      {{5}, 3},        {{1, 1}, 1},      {{2, 3, 7}, 5},   {{13, 33}, 65},   {{3, 300}, 131},
      {{0, 4}, 3},     {{2, 0, 4}, 3},   {{3, 0}, 2},      {{3, 4}, 0},      {{321, 9}, 17},
      {{701, 33}, 35}, {{2600, 17}, 19}, {{45, 259}, 261}, {{350, 520}, 130}};
  for (const auto& [shape, out] : sizes) {
    // With whole numbers, both forms agree on which side of 0 each sum is.
    const Tensor x = whole_numbers(shape, rng, DType::float32);
    const Tensor weight = whole_numbers({out, shape.back()}, rng, DType::float32);
    const Tensor bias = whole_numbers({out}, rng, DType::float32);
    check_agree([](const Inputs& v) { return fused::linear(v[0], v[1], v[2]); },
                [](const Inputs& v) { return linear(v[0], v[1], v[2]); }, {x, weight, bias});
    check_agree([](const Inputs& v) { return fused::linear(v[0], v[1]); },
                [](const Inputs& v) { return linear(v[0], v[1]); }, {x, weight});
    check_agree([](const Inputs& v) { return fused::linear_relu(v[0], v[1], v[2]); },
                [](const Inputs& v) { return relu(linear(v[0], v[1], v[2])); }, {x, weight, bias});
  }
}

TEST_CASE("fused layer norm equals the plain form") {
  Rng rng(2);
  const std::vector<Shape> shapes = {{7},     {3, 1}, {2, 3, 5}, {4, 8},    {4, 16},   {5, 17},
                                     {3, 67}, {0, 4}, {129, 33}, {2, 1031}, {2101, 19}};
  for (const Shape& shape : shapes) {
    check_agree([](const Inputs& v) { return fused::layer_norm(v[0], v[1], v[2], 1e-2); },
                [](const Inputs& v) { return layer_norm(v[0], v[1], v[2], 1e-2); },
                {randn(shape, rng) + 2, randn({shape.back()}, rng), randn({shape.back()}, rng)});
  }
}

TEST_CASE("fused dropout drops the same elements, and leaves the generator in the same state") {
  Rng data(3);
  for (const Shape& shape : std::vector<Shape>{{}, {0, 3}, {1}, {3, 5}, {2, 7, 19}, {301, 257}}) {
    for (const double p : {0.0, 0.1, 0.5, 0.9}) {
      const auto twice = [p](auto drop) {
        return [=](const Inputs& v) {
          Rng rng(7);
          const Variable first = drop(v[0], v[1], p, rng);
          return drop(v[0], first, p, rng);
        };
      };
      const Form plain = twice([](const Variable& skip, const Variable& x, double q, Rng& rng) {
        return skip + dropout(x, q, rng);
      });
      const Form unfused_sum = twice([](const Variable& skip, const Variable& x, double q,
                                        Rng& rng) { return skip + fused::dropout(x, q, rng); });
      check_agree(unfused_sum, plain, {randn(shape, data), randn(shape, data)});
      check_agree(twice(fused::dropout_add), plain, {randn(shape, data), randn(shape, data)});
    }
  }
}

TEST_CASE("fused attention equals the plain form across its blocks of queries and keys") {
  Rng rng(5);
  const std::vector<std::pair<Index, Index>> lengths = {
      {1, 1}, {1, 17}, {3, 2}, {7, 8}, {16, 16}, {47, 33}, {48, 5}, {49, 49}, {101, 67}, {5, 300}};
  for (const auto& [n, m] : lengths) {
    check_attention({2, 3, n, 5}, {2, 3, m, 5}, {2, 3, m, 7}, bernoulli({2, 1, n, m}, 0.6, rng));
    check_attention({2, n, 32}, {2, m, 32}, {2, m, 32}, bernoulli({2, 1, m}, 0.8, rng));
    check_attention({n, 16}, {m, 16}, {m, 16}, {});
    if (m >= n) check_attention({2, n, 67}, {2, m, 67}, {2, m, 35}, causal_mask(n, m - n));
  }
}

TEST_CASE("fused attention has the same bits when threads share the products of one long head") {
  Rng rng(5);
  const Tensor query = randn({3, 50, 64}, rng);
  const Tensor memory = randn({3, 300, 64}, rng);
  const auto on_threads = [&](int count) {
    const Threads threads(count);
    return fused::attention(query, memory, memory, causal_mask(50, 250), 0.125).value();
  };
  CHECK(same_bits(on_threads(2), on_threads(1)));
}

TEST_CASE("fused attention equals the plain form on broadcast, hidden and empty inputs") {
  Rng rng(6);
  check_attention({2, 3, 4, 5}, {1, 3, 6, 5}, {2, 1, 6, 2}, bernoulli({6}, 0.7, rng));
  check_attention({4, 5}, {2, 6, 5}, {6, 2}, bernoulli({4, 1}, 0.5, rng));
  check_attention({4, 5}, {6, 5}, {2, 6, 2}, transpose(bernoulli({6, 4}, 0.5, rng)));
  check_attention({2, 4, 5}, {2, 6, 5}, {2, 6, 2}, zeros({}, DType::boolean));
  check_attention({2, 0, 5}, {2, 6, 5}, {2, 6, 2}, {});
  check_attention({2, 4, 5}, {2, 0, 5}, {2, 0, 2}, {});
  check_attention({0, 4, 5}, {0, 6, 5}, {0, 6, 2}, {});
}

TEST_CASE("the fused loss equals the plain form, for each reduction and with smoothing") {
  Rng rng(7);
  for (const Reduction reduction : {Reduction::mean, Reduction::sum, Reduction::none}) {
    for (const double smoothing : {0.0, 0.1}) {
      const CrossEntropyOptions options = {0, smoothing, reduction};
      for (const int classes : {1, 2, 7, 16, 37, 300}) {
        check_loss(transpose(randint(0, classes, {5, 3}, rng)), 9, classes, options);
      }
      check_loss(tensor(2, DType::int32), 4, 5, options);
      check_loss(zeros({2, 3}, DType::int32), 4, 5, options);
      check_loss(zeros({0}, DType::int32), 4, 5, options);
    }
  }
}

TEST_CASE("the fused loss equals the plain form across its blocks of logits") {
  Rng rng(8);
  const CrossEntropyOptions options = {.label_smoothing = 0.1, .reduction = Reduction::sum};
  check_loss(randint(0, 8009, {401}, rng), 5, 8009, options);
  check_loss(randint(0, 67, {1203}, rng), 33, 67, options);
}

TEST_CASE("fused forms read broadcast inputs, and the broadcast gradient of a sum") {
  const auto chain = [](auto affine, auto normalise, auto drop, auto attend) {
    return [=](const Inputs& v) {
      Rng rng(9);
      const Variable x = broadcast_to(v[0], {2, 5, 9});
      const Variable weight = broadcast_to(v[1], {9, 9});
      const Variable bias = broadcast_to(v[2], {9});
      return sum(affine(x, weight, bias)) + sum(normalise(x, bias, bias, 1e-5) * x) +
             sum(normalise(x, v[0], bias, 1e-5)) + sum(drop(x, 0.5, rng)) +
             sum(attend(x, weight, weight));
    };
  };
  Rng rng(10);
  check_agree(chain(fused::linear, fused::layer_norm, fused::dropout,
                    [](const Variable& q, const Variable& k, const Variable& v) {
                      return fused::attention(q, k, v, {}, 1);
                    }),
              chain(linear, layer_norm, dropout,
                    [](const Variable& q, const Variable& k, const Variable& v) {
                      return dot_product_attention(q, k, v).context;
                    }),
              {randn({9}, rng), randn({9, 1}, rng) / 3, randn({1}, rng)});
}

TEST_CASE("a Transformer gives the same loss and gradients with and without a trace") {
  for (const DType dtype : float_dtypes) {
    for (const Norm norm : {Norm::post, Norm::pre}) {
      Rng rng(11);
      const Transformer model(odd_config(norm), rng);
      model.to(dtype);
      const Tensor source = sentences(3, 7, 37, rng);
      const Tensor target_in = sentences(3, 5, 37, rng);
      const Tensor target_out = where(target_in != pad_id, randint(1, 37, {3, 5}, rng), pad_id);
      const auto results = [&](Trace* trace) {
        Rng masks(12);
        model.zero_grad();
        const Variable loss =
            model.loss(source, target_in, target_out, {.label_smoothing = 0.1}, {&masks, trace});
        loss.backward();
        NamedTensors found = {{"loss", loss.value()},
                              {"logits", model(source, target_in, {&masks, trace}).value()}};
        for (const auto& [name, weight] : model.named_parameters()) found[name] = weight.grad();
        return found;
      };
      Trace trace;
      const NamedTensors plain = results(&trace);
      for (const auto& [name, value] : results(nullptr)) {
        CHECK_MESSAGE(difference(value, plain.at(name)) < rounding(dtype), name);
      }
    }
  }
}

TEST_CASE("a sentence has the same bits alone as in a batch beside a long one") {
  for (const DType dtype : float_dtypes) {
    Rng rng(13);
    const Transformer model(odd_config(Norm::pre), rng);
    model.to(dtype);
    const Tensor source = sentences(9, 70, 37, rng);
    const Tensor target = sentences(9, 55, 37, rng);
    const Tensor together = model(source, target).value();
    for (Index i = 0; i < 9; ++i) {
      const auto unpadded = [&](const Tensor& batch) {
        const Tensor row = slice(batch, 0, i, i + 1);
        return slice(row, 1, 0, sum(row != pad_id).to_ints()[0]);
      };
      const Tensor alone = select(model(unpadded(source), unpadded(target)).value(), 0, 0);
      CHECK(same_bits(alone, slice(select(together, 0, i), 0, 0, alone.size(0))));
    }
  }
}

TEST_CASE("fused forms give the same bits on any number of threads, with large weights too") {
  const Form form = [](const Inputs& v) {
    Rng rng(14);
    const Variable hidden = fused::linear_relu(v[0], v[1], v[2]);
    const Variable x = fused::layer_norm(fused::dropout(hidden, 0.1, rng), v[2], v[2]);
    const Variable mixed = fused::attention(x, x, x, causal_mask(131), 0.01);
    return fused::linear_cross_entropy(mixed, v[3], randint(0, 1009, {3, 131}, rng));
  };
  Rng rng(15);
  const std::vector inputs = {randn({3, 131, 259}, rng), randn({263, 259}, rng), randn({263}, rng),
                              randn({1009, 263}, rng) / 16};
  check_any_thread_count([&] { return run(form, inputs); });
}

TEST_CASE("three training steps give the same bits on any number of threads") {
  check_any_thread_count([] {
    Rng rng(16);
    const Transformer model({.vocab_size = 301,
                             .d_model = 40,
                             .heads = 4,
                             .d_ff = 72,
                             .encoder_layers = 1,
                             .decoder_layers = 1},
                            rng);
    for (int step = 0; step < 3; ++step) {
      const Tensor source = sentences(41, 19, 301, rng);
      const Tensor target = sentences(41, 17, 301, rng);
      model.zero_grad();
      model.loss(source, target, target, {.label_smoothing = 0.1}, {.dropout = &rng}).backward();
      for (const Variable& weight : model.parameters()) weight.value().add_(weight.grad(), -0.1);
    }
    std::vector<Tensor> weights;
    for (const Variable& weight : model.parameters()) weights.push_back(weight.value());
    return weights;
  });
}

TEST_CASE("fused RMSNorm, GELU and SwiGLU equal the plain forms") {
  Rng rng(20);
  for (const Shape& shape : {Shape{1}, Shape{0, 5}, Shape{2, 3, 7}, Shape{300, 70}}) {
    const Tensor x = 3 * randn(shape, rng);
    check_agree([](const Inputs& in) { return fused::rms_norm(in[0], in[1], 0.1); },
                [](const Inputs& in) { return rms_norm(in[0], in[1], 0.1); },
                {x, randn({shape.back()}, rng)});
    check_agree([](const Inputs& in) { return fused::gelu_tanh(in[0]); },
                [](const Inputs& in) { return gelu_tanh(in[0]); }, {x});
    check_agree([](const Inputs& in) { return fused::swiglu(in[0], in[1]); },
                [](const Inputs& in) { return swiglu(in[0], in[1]); }, {x, randn(shape, rng)});
  }
}

TEST_CASE("fused GELU and SwiGLU stay finite far from 0") {
  const Tensor x = tensor({-1e4, -88.5, -20, 0, 20, 88.5, 1e4});
  check_agree([](const Inputs& in) { return fused::gelu_tanh(in[0]); },
              [](const Inputs& in) { return gelu_tanh(in[0]); }, {x});
  check_agree([](const Inputs& in) { return fused::swiglu(in[0], in[1]); },
              [](const Inputs& in) { return swiglu(in[0], in[1]); }, {x, ones({7})});
}

TEST_CASE("fused rotation equals the plain form") {
  Rng rng(21);
  for (const Shape& shape : {Shape{1, 2}, Shape{3, 5, 6}, Shape{2, 3, 9, 70}}) {
    const auto by = [](const Variable& x) {
      return rotary_positions(x.size(-2), x.size(-1), 3, 100, x.dtype());
    };
    check_agree([&](const Inputs& x) { return fused::rotate(x[0], by(x[0])); },
                [&](const Inputs& x) { return rotate(x[0], by(x[0])); }, {randn(shape, rng)});
  }
}

TEST_CASE("fused grouped-query attention equals the plain form") {
  Rng rng(22);
  for (const Index kv_heads : {1, 2, 6}) {
    for (const Index n : {1, 3}) {
      for (const Mask& visible :
           {Mask(), causal_mask(n, 5 - n), bernoulli({2, 6, n, 5}, 0.7, rng)}) {
        check_agree(
            [&](const Inputs& x) {
              return fused::grouped_query_attention(x[0], x[1], x[2], visible);
            },
            [&](const Inputs& x) {
              return grouped_query_attention(x[0], x[1], x[2], visible).context;
            },
            {randn({2, 6, n, 4}, rng), randn({2, kv_heads, 5, 4}, rng),
             randn({2, kv_heads, 5, 3}, rng)});
      }
    }
  }
}
