#include "viz/explorer.hpp"

#include <utility>

#include <nlohmann/json.hpp>

#include "tensor/views.hpp"
#include "viz/detail/explorer.hpp"
#include "viz/text.hpp"

namespace heed::viz {
namespace {

using nlohmann::json;

constexpr Index max_heads = 1024;  // in all attentions together; each has a picture
constexpr double max_page_bytes = 40e6;

/// Every string in the object becomes safe to show: a control character turns into its symbol.
json printable_object(std::string_view text) {
  const auto on_value = [](int, json::parse_event_t event, json& value) {
    if (event == json::parse_event_t::value && value.is_string()) {
      value = printable(value.get<std::string>());
    }
    return true;
  };
  json object = json::parse(text, on_value, false);
  if (!object.is_object()) throw Error("Explorer: the data must be a JSON object");
  return object;
}

/// The names and shapes of variables, without the first `skipped` axes.
json shapes_json(const NamedVariables& variables, int skipped) {
  json shapes = json::array();
  for (const auto& [name, variable] : variables) {
    const Shape& shape = variable.shape();
    const auto first = shape.begin() + std::min<Index>(skipped, variable.dim());
    shapes.push_back({{"name", printable(name)}, {"shape", Shape(first, shape.end())}});
  }
  return shapes;
}

/// One of the values inside an attention: [heads, rows, columns].
struct AttentionPart {
  std::string path;
  std::string name;
  Tensor values;
};

std::vector<AttentionPart> attention_parts(const NamedVariables& trace) {
  std::vector<AttentionPart> parts;
  for (const auto& [name, variable] : trace) {
    for (const std::string part :
         {"query", "key", "value", "mask", "scores", "weights", "context"}) {
      if (!name.ends_with("attention." + part) && !name.ends_with("attn." + part)) continue;
      const Tensor values = select(variable.value(), 0, 0);
      parts.push_back({printable(name.substr(0, name.rfind('.'))), part,
                       part == "mask" ? slice(values, 0, 0, 1) : values});  // all heads share it
    }
  }
  return parts;
}

double base64_bytes(const AttentionPart& part) {
  return part.values.numel() * (sizeof(float) * 4 / 3.0);
}

/// Says how long a prompt may be, given one that takes `bytes` and is too long. Masks, scores and
/// weights grow as the square of the length, and all the rest in proportion to it.
Error prompt_too_long(const std::vector<AttentionPart>& parts, double bytes) {
  double square = 0;
  for (const AttentionPart& part : parts) {
    if (part.name == "mask" || part.name == "scores" || part.name == "weights") {
      square += base64_bytes(part);
    }
  }
  const Index length = parts.front().values.size(1);
  Index fits = length;
  const auto bytes_at = [&](double share) { return (square * share + bytes - square) * share; };
  while (bytes_at(static_cast<double>(fits) / length) > max_page_bytes) --fits;
  return Error(
      "the prompt has {} tokens, but with this model at most {} fit in a page of {:.0f} MB; use a "
      "shorter one",
      length, fits, max_page_bytes / 1e6);
}

}  // namespace

Explorer::Explorer(std::string_view name, const NamedVariables& parameters,
                   std::string_view model_json) {
  json model = printable_object(model_json);
  model["name"] = printable(name);
  model["parameters"] = shapes_json(parameters, 0);
  is_language_model_ = model.contains("kind") && model["kind"] == "language_model";
  model_ = model.dump();
}

void Explorer::add(const NamedVariables& trace, std::string_view sentence_json) {
  const std::vector<AttentionPart> parts = attention_parts(trace);
  Index heads = 0;
  double bytes = bytes_ + sentence_json.size();
  for (const AttentionPart& part : parts) {
    if (part.name == "weights") heads += part.values.size(0);
    bytes += base64_bytes(part);
  }
  if (heads > max_heads) {
    throw Error("the model has {} attention heads in all, but a page can show {}", heads,
                max_heads);
  }
  if (is_language_model_ && !parts.empty() && bytes - bytes_ > max_page_bytes) {
    throw prompt_too_long(parts, bytes - bytes_);
  }
  if (bytes > max_page_bytes) {
    throw Error("the page would be over {:.0f} MB, too large to use; give {}", max_page_bytes / 1e6,
                is_language_model_   ? "fewer or shorter prompts"
                : sentences_.empty() ? "a shorter sentence or a smaller model"
                                     : "fewer or shorter sentences");
  }

  json sentence = printable_object(sentence_json);
  sentence["traced"] = shapes_json(trace, 1);
  json attention = json::object();
  for (const auto& [path, name, values] : parts) {
    attention[path][name] = {{"shape", values.shape()}, {"values", detail::packed(values)}};
  }
  sentence["attention"] = std::move(attention);
  bytes_ += sentences_.emplace_back(sentence.dump()).size();
}

std::string Explorer::page(std::string_view curves) const {
  if (sentences_.empty()) throw Error("Explorer: a page needs at least one sentence");
  json data = json::parse(model_);
  data["curves"] = curves;
  data["vocabulary"] = json::object();
  for (const std::string& text : sentences_) {
    json& sentence = data["sentences"].emplace_back(json::parse(text));
    // Each sentence brings the tokens that it mentions, and the page keeps one list of them all.
    if (sentence["vocabulary"].is_object()) data["vocabulary"].update(sentence["vocabulary"]);
    sentence.erase("vocabulary");
  }
  return detail::explorer_page(
      is_language_model_ ? detail::language_model_template : detail::translator_template,
      data.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace heed::viz
