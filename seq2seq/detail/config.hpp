// config.json, which says how to build the model that the weights belong to.
#pragma once

#include <string>
#include <string_view>

#include "nn/transformer.hpp"

namespace heed::seq2seq::detail {

inline constexpr int format_version = 1;

/// An experiment's options are written only where they depart from the paper's model.
std::string config_to_json(const nn::TransformerConfig& config);

/// `origin` names the text in errors.
nn::TransformerConfig config_from_json(std::string_view text, std::string_view origin);

/// The first setting in which they differ, as "d_model is 64 against 128"; empty if none does.
std::string config_difference(const nn::TransformerConfig& a, const nn::TransformerConfig& b);

}  // namespace heed::seq2seq::detail
