#include "seq2seq/detail/learner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/memory.hpp"
#include "optim/checkpoint.hpp"
#include "seq2seq/detail/config.hpp"
#include "seq2seq/detail/setting_table.hpp"
#include "seq2seq/translator.hpp"

namespace heed::seq2seq::detail {
namespace {

Model new_model(const TrainSettings& settings, const text::Tokenizer& tokenizer) {
  Rng rng = rng_for(Purpose::weights, settings);
  return {nn::Transformer(model_config(settings, tokenizer.size()), rng), tokenizer};
}

/// Three positions spread over the data, or all if there are fewer.
std::vector<Index> a_few(const Dataset& data) {
  const Index size = std::ssize(data.tokens);
  std::vector<Index> positions(std::min<Index>(size, 3));
  for (Index i = 0; i < std::ssize(positions); ++i) {
    positions[i] = (2 * i + 1) * size / (2 * std::ssize(positions));
  }
  return positions;
}

}  // namespace

Learner::Learner(const TrainSettings& settings, const TrainingData& data, optim::Schedule schedule)
    : settings_(settings),
      data_(data),
      model_(new_model(settings, data.tokenizer)),
      adam_(model_.transformer.parameters(), {.weight_decay = settings.weight_decay}),
      trainer_(adam_, {.schedule = std::move(schedule),
                       .clip_norm = settings.clip_norm,
                       .seed = rng_for(Purpose::dropout, settings).bits()}) {}

optim::StepResult Learner::step(const text::Batch& batch) {
  const auto loss = [&](nn::Context context) {
    return model_.transformer.loss(batch.source, batch.target_in, batch.target_out,
                                   {.label_smoothing = settings_.label_smoothing}, context);
  };
  return trainer_.step(loss, batch.target_tokens);
}

std::optional<double> Learner::validate() const {
  if (!data_.validation.tokens.empty()) return finite_loss(data_.validation.tokens);
  check_weights();
  return std::nullopt;
}

void Learner::check_weights() const {
  std::vector<text::TokenPair> pairs;
  for (const Index i : a_few(data_.training)) pairs.push_back(data_.training.tokens[i]);
  finite_loss(pairs);
}

/// A step with a finite loss and gradient can still ruin the weights. That must be found before
/// they are saved as the checkpoint to go on from.
double Learner::finite_loss(const std::vector<text::TokenPair>& pairs) const {
  const double loss = mean_loss(pairs);
  if (std::isfinite(loss)) return loss;
  std::string cause;
  try {
    const DetectAnomaly detect;
    mean_loss(pairs);
  } catch (const Error& error) {
    cause = fmt::format("\n{}", error.what());
  }
  throw Error(
      "the loss is not finite after step {}, so these weights were not saved. A learning rate that "
      "is too high is the usual reason (it is {:.3g}).{}",
      trainer_.steps(), adam_.lr(), cause);
}

double Learner::mean_loss(const std::vector<text::TokenPair>& pairs) const {
  const NoGrad no_grad;
  Rng rng(0);
  optim::MeanLoss mean;
  for (const std::vector<Index>& chosen : text::plan_batches(pairs, settings_.batch_tokens, rng)) {
    const text::Batch batch = text::make_batch(pairs, chosen);
    mean.add(model_.transformer.loss(batch.source, batch.target_in, batch.target_out).item(),
             batch.target_tokens);
  }
  return mean.value();
}

std::vector<Sample> Learner::samples() const {
  const Dataset& data = data_.validation.tokens.empty() ? data_.training : data_.validation;
  const Translator translator(model_);
  std::vector<Sample> samples;
  for (const Index i : a_few(data)) {
    Sample& sample = samples.emplace_back(Sample{data.sources[i], data.targets[i]});
    try {
      sample.output = translator.translate(sample.source, {.beam = 1});
    } catch (const Error& refusal) {  // no reason to end the run
      sample.output = fmt::format("({})", refusal.what());
    }
  }
  return samples;
}

void Learner::save(const std::filesystem::path& folder,
                   std::map<std::string, std::string> files) const {
  files["config.json"] = config_to_json(model_.transformer.config());
  files["tokenizer.json"] = model_.tokenizer.to_json();
  optim::save_checkpoint(folder, model_.transformer, trainer_, files);
}

void require_training_memory(const nn::TransformerConfig& config, Index batch_tokens) {
  const double parameters = nn::parameter_count(config);
  // Each weight, its gradient and Adam's two means; and room for those two again while saving.
  const double for_weights = 6 * parameters;
  // What the backward pass keeps for a token, in an encoder layer and a decoder layer together.
  const double a_layer = 22.0 * config.d_model + 2.0 * config.d_ff;
  const double for_batch = batch_tokens * a_layer * (config.decoder_layers + 1);
  base::require_memory(
      sizeof(float) * (for_weights + for_batch),
      fmt::format("training {:.1f} million parameters on batches of {} tokens", parameters / 1e6,
                  batch_tokens),
      for_batch > for_weights
          ? "lower --batch-tokens, or choose a smaller model"
          : "choose a smaller --preset, or lower --d-model, --d-ff, --layers or --vocab-size");
}

}  // namespace heed::seq2seq::detail
