// Reads back what a picture says, as a strict XML parser would.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support.hpp"

namespace heed::testing {

struct Element {
  std::string name;
  std::map<std::string, std::string> attributes;
  std::string text;

  double number(const std::string& key) const { return std::stod(attributes.at(key)); }
  bool has(const std::string& key, const std::string& value) const {
    return attributes.contains(key) && attributes.at(key) == value;
  }
};

/// Making one checks that tags nest, that all are harmless, and that no number is NaN or infinite.
class Svg {
 public:
  explicit Svg(std::string_view source) {
    std::vector<std::string> open;
    for (auto start = source.find('<'); start != source.npos; start = source.find('<')) {
      const auto end = source.find('>', start);
      REQUIRE(end != source.npos);
      const std::string_view tag = source.substr(start + 1, end - start - 1);
      source.remove_prefix(end + 1);
      if (tag.starts_with('/')) {
        REQUIRE((!open.empty() && open.back() == tag.substr(1)));
        open.pop_back();
        continue;
      }
      elements.push_back(parse(tag, source.substr(0, source.find('<'))));
      if (!tag.ends_with('/')) open.push_back(elements.back().name);
    }
    REQUIRE((open.empty() && !elements.empty() && elements[0].name == "svg"));
  }

  /// The elements of one kind, or those of them with one value for an attribute.
  std::vector<Element> all(const std::string& name, const std::string& key = "",
                           const std::string& value = "") const {
    std::vector<Element> found;
    for (const Element& element : elements) {
      if (element.name == name && (key.empty() || element.has(key, value)))
        found.push_back(element);
    }
    return found;
  }

  bool says(const std::string& words) const {
    return std::ranges::count(all("text"), words, &Element::text) > 0;
  }

  /// The x or y of the first text that reads `words`.
  double where(const std::string& words, const std::string& coordinate) const {
    REQUIRE_MESSAGE(says(words), words);
    const auto texts = all("text");
    return std::ranges::find(texts, words, &Element::text)->number(coordinate);
  }

  std::vector<Element> elements;

 private:
  static Element parse(std::string_view tag, std::string_view content) {
    Element element{.name = std::string(tag.substr(0, tag.find(' '))), .text = unescaped(content)};
    const std::vector<std::string> harmless = {"svg", "title", "g", "rect", "path", "text"};
    REQUIRE_MESSAGE(std::ranges::count(harmless, element.name) == 1, element.name);
    for (auto equals = tag.find("=\""); equals != tag.npos; equals = tag.find("=\"")) {
      const auto start = tag.rfind(' ', equals) + 1;
      const auto end = tag.find('"', equals + 2);
      const std::string value(tag.substr(equals + 2, end - equals - 2));
      REQUIRE_MESSAGE((value.find("nan") == value.npos && value.find("inf") == value.npos), value);
      element.attributes[std::string(tag.substr(start, equals - start))] = value;
      tag.remove_prefix(end + 1);
    }
    return element;
  }

  static std::string unescaped(std::string_view content) {
    const std::map<std::string_view, char> entities = {
        {"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}};
    std::string text;
    while (!content.empty()) {
      const auto piece = content.substr(0, content[0] == '&' ? content.find(';') + 1 : 1);
      text += content[0] == '&' ? entities.at(piece) : content[0];
      content.remove_prefix(piece.size());
    }
    return text;
  }
};

}  // namespace heed::testing
