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
      if (!name.ends_with("attention." + part)) continue;
      const Tensor values = select(variable.value(), 0, 0);
      parts.push_back({printable(name.substr(0, name.rfind('.'))), part,
                       part == "mask" ? slice(values, 0, 0, 1) : values});  // all heads share it
    }
  }
  return parts;
}

}  // namespace

Explorer::Explorer(std::string_view name, const NamedVariables& parameters,
                   std::string_view model_json) {
  json model = printable_object(model_json);
  model["name"] = printable(name);
  model["parameters"] = shapes_json(parameters, 0);
  model_ = model.dump();
}

void Explorer::add(const NamedVariables& trace, std::string_view sentence_json) {
  const std::vector<AttentionPart> parts = attention_parts(trace);
  Index heads = 0;
  double bytes = bytes_ + sentence_json.size();
  for (const AttentionPart& part : parts) {
    if (part.name == "weights") heads += part.values.size(0);
    bytes += part.values.numel() * (sizeof(float) * 4 / 3.0);  // in base64
  }
  if (heads > max_heads) {
    throw Error("the model has {} attention heads in all, but a page can show {}", heads,
                max_heads);
  }
  if (bytes > max_page_bytes) {
    throw Error("the page would be over {:.0f} MB, too large to use; give {}", max_page_bytes / 1e6,
                sentences_.empty() ? "a shorter sentence or a smaller model"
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
  return detail::explorer_page(data.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace heed::viz
