#include "seq2seq/detail/setting_table.hpp"

#include <algorithm>
#include <cmath>

namespace heed::seq2seq::detail {
namespace {

using S = TrainSettings;
using enum Question;

// clang-format off
std::vector<Setting> make_table() {
  return {
    {.name = "out", .member = &S::out, .help = "The run's folder, which becomes the model",
     .placeholder = "DIR"},

    {.name = "task", .member = &S::task, .help = "Learn a toy task on digits",
     .choices = {"copy", "reverse"}, .question = data, .answer = 1, .section = "Data"},
    {.name = "source", .member = &S::source, .help = "Sentences, one a line",
     .question = data, .answer = 2},
    {.name = "target", .member = &S::target, .help = "Their translations, line for line",
     .question = data, .answer = 2},
    {.name = "pairs", .member = &S::pairs, .help = "A table of both, as TSV or CSV",
     .question = data, .answer = 3},
    {.name = "columns", .member = &S::columns,
     .help = "The table's source and target, by number or header name", .placeholder = "A,B"},
    {.name = "encoding", .member = &S::encoding,
     .help = "The files' encoding, if it is not Unicode, such as GB18030", .placeholder = "NAME"},
    {.name = "valid-source", .member = &S::valid_source, .help = "Sentences to validate on",
     .question = validation, .answer = 1},
    {.name = "valid-target", .member = &S::valid_target, .help = "Their translations",
     .question = validation, .answer = 1},
    {.name = "valid-pairs", .member = &S::valid_pairs, .help = "A table to validate on",
     .question = validation, .answer = 2},
    {.name = "valid-size", .member = &S::valid_size,
     .help = "How many pairs to hold out instead (default: 1 in 20, at most 500)",
     .most = 1e6, .question = validation, .answer = 3},
    {.name = "tokenizer", .member = &S::tokenizer, .help = "A tokenizer.json to use",
     .question = tokens, .answer = 1},
    {.name = "vocab-size", .member = &S::vocab_size, .help = "How many tokens to learn instead",
     .least = 1, .most = 1e6, .question = tokens, .answer = 2},

    {.name = "d-model", .member = &S::d_model, .help = "The width of each token's vector",
     .least = 1, .most = 1e6, .section = "Model"},
    {.name = "heads", .member = &S::heads, .help = "Attention heads; they must divide --d-model",
     .least = 1, .most = 1e6},
    {.name = "layers", .member = &S::layers, .help = "Layers in the encoder, and in the decoder",
     .least = 1, .most = 1000},
    {.name = "d-ff", .member = &S::d_ff, .help = "The inner width of the feed-forward layers",
     .least = 1, .most = 1e7},
    {.name = "norm", .member = &S::norm, .help = "Layer norm after each sublayer, or before it",
     .choices = {"post", "pre"}},

    {.name = "batch-tokens", .member = &S::batch_tokens,
     .help = "The most that sentences x longest side may be in a batch",
     .least = 1, .most = 1e9, .section = "Learning"},
    {.name = "lr", .member = &S::lr, .help = "The peak learning rate"},
    {.name = "warmup", .member = &S::warmup, .help = "Steps until that peak", .most = 1e12},
    {.name = "schedule", .member = &S::schedule, .help = "How the rate falls after it",
     .choices = {"inverse-sqrt", "linear"}},
    {.name = "dropout", .member = &S::dropout, .help = "The share of activations dropped",
     .placeholder = "P", .most = 0.99},
    {.name = "label-smoothing", .member = &S::label_smoothing,
     .help = "The share of each target spread over all tokens", .placeholder = "E", .most = 0.99},
    {.name = "weight-decay", .member = &S::weight_decay, .help = "AdamW's decay of every weight"},
    {.name = "clip-norm", .member = &S::clip_norm,
     .help = "The greatest length of the gradient; 0 for no limit"},
    {.name = "bpe-dropout", .member = &S::bpe_dropout,
     .help = "The share of merges passed over, anew each epoch", .placeholder = "P", .most = 1},
    {.name = "seed", .member = &S::seed, .help = "For the first weights, the batches and dropout"},

    {.name = "epochs", .member = &S::epochs, .help = "Passes over the data",
     .most = 1e6, .question = length, .answer = 1, .section = "Length and checkpoints"},
    {.name = "steps", .member = &S::steps, .help = "Updates of the weights",
     .most = 1e12, .question = length, .answer = 2},
    {.name = "minutes", .member = &S::minutes, .help = "As many steps as fit in this time",
     .placeholder = "M", .most = 1e6, .question = length, .answer = 3},
    {.name = "save-every", .member = &S::save_every,
     .help = "Validate and save this often (default: each epoch)", .placeholder = "STEPS",
     .most = 1e12},
    {.name = "average", .member = &S::average,
     .help = "Make the model the mean of the last N checkpoints (default: 1)",
     .least = 1, .most = 1e6},
    {.name = "keep", .member = &S::keep,
     .help = "How many checkpoints to keep, if more than --average (default: 5)",
     .least = 1, .most = 1e6},

    {.name = "no-attention-scaling", .member = &S::no_attention_scaling,
     .help = "Do not divide attention scores by the root of d_k", .section = "Experiments"},
    {.name = "no-residuals", .member = &S::no_residuals,
     .help = "Do not add each sublayer's input to its output"},
    {.name = "no-causal-mask", .member = &S::no_causal_mask,
     .help = "Let the decoder see the tokens that it is to predict"},
    {.name = "positions", .member = &S::positions, .help = "How the model is told the order",
     .choices = {"sinusoidal", "learned", "none"}},
    {.name = "max-positions", .member = &S::max_positions,
     .help = "How many positions are learned (default: 512)", .least = 2, .most = 1e5},
  };
}
// clang-format on

template <class Value>
std::string as_text(const Value& value) {
  return fmt::format("{}", value);
}
std::string as_text(const std::filesystem::path& value) { return value.string(); }
std::string as_text(const std::optional<Index>& value) { return value ? as_text(*value) : ""; }

template <class Value>
std::optional<double> as_number(const Value& value) {
  if constexpr (std::is_constructible_v<std::optional<double>, Value>) return value;
  return std::nullopt;
}

void check_data(const TrainSettings& s) {
  const auto check_together = [](bool source, bool target, std::string_view prefix) {
    if (source != target) throw Error("--{0}source and --{0}target must be given together", prefix);
  };
  check_together(!s.source.empty(), !s.target.empty(), "");
  check_together(!s.valid_source.empty(), !s.valid_target.empty(), "valid-");
  if (int{!s.task.empty()} + int{!s.source.empty()} + int{!s.pairs.empty()} != 1) {
    throw Error("give the data in one way: --task, or --source and --target, or --pairs");
  }
  if (int{!s.valid_source.empty()} + int{!s.valid_pairs.empty()} + int{s.valid_size.has_value()} >
      1) {
    throw Error("give only one of --valid-source, --valid-pairs and --valid-size");
  }
  if (!s.columns.empty() && s.pairs.empty() && s.valid_pairs.empty()) {
    throw Error("--columns needs --pairs or --valid-pairs");
  }
}

}  // namespace

const std::vector<Setting>& setting_table() {
  static const std::vector<Setting> table = make_table();
  return table;
}

std::vector<std::string> preset_names() { return {"toy", "tiny", "small", "base"}; }

std::string Setting::show(const TrainSettings& settings) const {
  return std::visit([&](auto field) { return as_text(settings.*field); }, member);
}

void check_value(const Setting& setting, const TrainSettings& settings, std::string_view label) {
  const std::string shown = setting.show(settings);
  const bool no_task = setting.question == data && shown.empty();
  if (!setting.choices.empty() && !no_task && std::ranges::count(setting.choices, shown) == 0) {
    throw Error("{} must be one of {}, but is '{:.100}'", label, fmt::join(setting.choices, ", "),
                shown);
  }
  const std::optional<double> number =
      std::visit([&](auto field) { return as_number(settings.*field); }, setting.member);
  if (!number || (std::isfinite(*number) && *number >= setting.least && *number <= setting.most)) {
    return;
  }
  if (std::isinf(setting.most)) {
    throw Error("{} must be at least {}, but is {}", label, setting.least, shown);
  }
  throw Error("{} must be from {} to {}, but is {}", label, setting.least, setting.most, shown);
}

void check_settings(const TrainSettings& settings) {
  for (const Setting& setting : setting_table())
    check_value(setting, settings, "--" + setting.name);
  check_data(settings);
  if (settings.out.empty()) throw Error("--out is required: it names the folder for the model");
  if (settings.epochs == 0 && settings.steps == 0 && settings.minutes == 0) {
    throw Error("one of --epochs, --steps and --minutes must be above 0");
  }
  if (settings.d_model % settings.heads != 0) {
    throw Error("--heads must divide --d-model, but {} does not divide {}", settings.heads,
                settings.d_model);
  }
}

nn::TransformerConfig model_config(const TrainSettings& settings, Index vocab_size) {
  nn::TransformerConfig config{.vocab_size = vocab_size,
                               .d_model = settings.d_model,
                               .heads = settings.heads,
                               .d_ff = settings.d_ff,
                               .encoder_layers = settings.layers,
                               .decoder_layers = settings.layers,
                               .norm = settings.norm == "pre" ? nn::Norm::pre : nn::Norm::post,
                               .dropout = settings.dropout,
                               .scale_attention = !settings.no_attention_scaling,
                               .residuals = !settings.no_residuals,
                               .causal_mask = !settings.no_causal_mask};
  if (settings.positions == "none") config.positions = nn::Positions::none;
  if (settings.positions == "learned") {
    config.positions = nn::Positions::learned;
    config.max_positions = settings.max_positions;
  }
  return config;
}

}  // namespace heed::seq2seq::detail
