#include "nn/gru_encoder_decoder.hpp"

#include "tensor/detail/checks.hpp"

namespace heed::nn {
namespace {

void check_sentences(const Tensor& source, const Tensor& target) {
  constexpr std::string_view op = "GRUEncoderDecoder";
  detail::require_dtype(op, "the source", source, DType::int32);
  detail::require_dtype(op, "the target", target, DType::int32);
  if (source.dim() != 2 || target.dim() != 2 || source.size(0) != target.size(0) ||
      source.size(1) == 0 || target.size(1) == 0) {
    throw Error(
        "{}: got the source {} and the target {}, but needs [batch, m] and [batch, n] with m and n "
        "at least 1",
        op, source.shape(), target.shape());
  }
}

}  // namespace

GRUEncoderDecoder::GRUEncoderDecoder(const GRUEncoderDecoderConfig& config, Rng& rng)
    : Module("GRUEncoderDecoder"),
      embedding_(
          register_module("embedding", Embedding(config.vocab_size, config.embedding_size, rng))),
      encoder_(register_module("encoder", GRU(config.embedding_size, config.hidden_size, rng))),
      decoder_(register_module(
          "decoder", GRUCell(config.embedding_size + config.hidden_size, config.hidden_size, rng))),
      output_(register_module("output", Linear(2 * config.hidden_size, config.vocab_size, rng))) {
  if (config.attention) {
    attention_ = register_module("attention", BasicAttention(config.hidden_size, config.hidden_size,
                                                             rng, {.score = config.score}));
  }
}

Variable GRUEncoderDecoder::operator()(const Tensor& source, const Tensor& target_in,
                                       Context context) const {
  const Scope scope = enter();
  check_sentences(source, target_in);
  const Mask real = source != pad_id;
  const GRUStates encoded = encoder_(embedding_(source), real, {}, context);

  Variable z = encoded.last;  // the decoder's state
  Variable c = encoded.last;  // the context: what the decoder is told about the source
  std::vector<Variable> outputs;
  std::vector<Variable> weights;
  for (Index t = 0; t < target_in.size(1); ++t) {
    z = decoder_(cat({embedding_(select(target_in, 1, t)), c}, -1), z, context);
    if (attention_) {
      const Attended attended = (*attention_)(z, encoded.states, encoded.states, real, context);
      c = attended.context;
      weights.push_back(attended.weights);
    }
    outputs.push_back(cat({z, c}, -1));
  }
  if (attention_ && context.trace) trace(context, "weights", stack(weights, 1));
  return output_(stack(outputs, 1), context);
}

}  // namespace heed::nn
