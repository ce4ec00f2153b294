#include "lm/detail/chatml.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace heed::lm::detail {
namespace {

/// A template as a list of names, signs and strings. A string has one ' in front and none behind.
using JinjaWords = std::vector<std::string>;

constexpr std::string_view jinja_spaces = " \t\r\n";

void skip_any_of(std::string_view characters, std::string_view& source) {
  source.remove_prefix(std::min(source.find_first_not_of(characters), source.size()));
}

bool skip_prefix(std::string_view prefix, std::string_view& source) {
  if (!source.starts_with(prefix)) return false;
  source.remove_prefix(prefix.size());
  return true;
}

/// Takes a quoted string off the front. An escape that is not known here gives nothing.
std::optional<std::string> take_string(std::string_view& source) {
  const char quote = source.front();
  std::string text;
  for (std::size_t i = 1; i < source.size(); ++i) {
    if (source[i] == quote) {
      source.remove_prefix(i + 1);
      return text;
    }
    if (source[i] != '\\') {
      text += source[i];
      continue;
    }
    const std::string_view escaped = source.substr(++i, 1);
    if (escaped.find_first_of("n'\"\\") != 0) break;
    text += escaped == "n" ? "\n" : escaped;
  }
  return std::nullopt;
}

/// Adds a word in its one standard spelling: 'a' + 'b' as 'ab', and x['role'] as x.role.
void add_word(JinjaWords& words, std::string word) {
  const std::size_t size = words.size();
  const auto is_string = [](const std::string& other) { return other.starts_with('\''); };
  if (size >= 2 && is_string(word) && words[size - 1] == "+" && is_string(words[size - 2])) {
    words.pop_back();
    words.back() += word.substr(1);
  } else if (size >= 2 && word == "]" && is_string(words[size - 1]) && words[size - 2] == "[") {
    words[size - 2] = ".";
    words[size - 1].erase(0, 1);
  } else {
    words.push_back(std::move(word));
  }
}

/// Takes the inside of a tag off the front, up to `close`. False if it is malformed.
bool take_tag(std::string_view& source, std::string_view close, JinjaWords& words) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_";
  while (true) {
    skip_any_of(jinja_spaces, source);
    if (source.empty()) return false;
    if (source.starts_with(close) || (source[0] == '-' && source.substr(1).starts_with(close))) {
      return true;
    }
    if (source[0] == '\'' || source[0] == '"') {
      const std::optional<std::string> text = take_string(source);
      if (!text) return false;
      add_word(words, "'" + *text);
    } else {
      const std::string_view word =
          source.substr(0, std::max<std::size_t>(source.find_first_not_of(letters), 1));
      add_word(words, std::string(word));
      source.remove_prefix(word.size());
    }
  }
}

/// Nothing if the template is malformed, or writes anything between its tags. As transformers runs
/// Jinja, it does not write the indentation before {% or the line feed after %}, nor any white
/// space beside a tag's minus sign.
std::optional<JinjaWords> jinja_words(std::string_view source) {
  JinjaWords words;
  if (source.ends_with('\n')) source.remove_suffix(1);
  for (bool at_line_start = true; !source.empty();) {
    std::string_view rest = source;
    skip_any_of(jinja_spaces, rest);
    if (rest.starts_with("{%-") || rest.starts_with("{{-")) source = rest;
    rest = source;
    skip_any_of(" \t", rest);
    if (at_line_start && rest.starts_with("{%")) source = rest;

    const bool is_statement = skip_prefix("{%", source);
    if (!is_statement && !skip_prefix("{{", source)) return std::nullopt;
    const std::string_view close = is_statement ? "%}" : "}}";
    words.emplace_back(is_statement ? "{%" : "{{");
    skip_prefix("-", source);
    if (!take_tag(source, close, words)) return std::nullopt;
    const bool trims = skip_prefix("-", source);
    skip_prefix(close, source);
    if (trims) skip_any_of(jinja_spaces, source);
    at_line_start = is_statement && skip_prefix("\n", source);
  }
  return words;
}

/// Removes the words of a piece of template, if they stand at this place.
bool erase_words(JinjaWords& words, std::size_t place, std::string_view piece) {
  const JinjaWords wanted = jinja_words(piece).value();
  if (words.size() < place + wanted.size()) return false;
  const auto start = words.begin() + place;
  if (!std::equal(wanted.begin(), wanted.end(), start)) return false;
  words.erase(start, start + std::ssize(wanted));
  return true;
}

/// Removes the statement that gives a conversation a system message, and returns that message.
std::optional<std::string> take_default_system(JinjaWords& words) {
  const std::size_t place = jinja_words("{% for message in messages %}").value().size();
  JinjaWords rest = words;
  if (!erase_words(rest, place, "{% if loop.first and messages[0].role != 'system' %}{{ }}") ||
      rest.size() <= place) {
    return std::nullopt;
  }
  const std::string turn = rest[place];
  rest.erase(rest.begin() + place);
  std::string_view message = turn;
  constexpr std::string_view end = "<|im_end|>\n";
  if (!skip_prefix("'<|im_start|>system\n", message) || !message.ends_with(end))
    return std::nullopt;
  message.remove_suffix(end.size());
  if (message.find("<|") != std::string_view::npos || !erase_words(rest, place, "{% endif %}")) {
    return std::nullopt;
  }
  words = std::move(rest);
  return std::string(message);
}

std::string_view template_kind(std::string_view source) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> signs = {{
      {"<|im_start|>", "a variant of ChatML with rules of its own"},
      {"<|start_header_id|>", "Llama 3's (<|start_header_id|>)"},
      {"[INST]", "Llama 2's or Mistral's ([INST])"},
      {"<|user|>", "Zephyr's or Phi's (<|user|>)"},
      {"<start_of_turn>", "Gemma's (<start_of_turn>)"},
  }};
  for (const auto& [sign, kind] : signs) {
    if (source.find(sign) != std::string_view::npos) return kind;
  }
  return "of an unknown kind";
}

}  // namespace

std::optional<std::string> recognise_chatml(std::string_view source) {
  if (source.empty()) {
    throw Error(
        "this model has no chat_template, so it continues a text but holds no conversation; use "
        "`heed generate`, or a model that was trained to chat");
  }
  if (std::optional<JinjaWords> words = jinja_words(source)) {
    erase_words(*words, 0,
                "{% if not add_generation_prompt is defined %}"
                "{% set add_generation_prompt = false %}{% endif %}");
    std::optional<std::string> system = take_default_system(*words);
    if (words == jinja_words(plain_chatml)) return system;
  }
  throw Error(
      "this model's chat_template is {}, but heed knows only plain ChatML; give `heed generate` a "
      "prompt in the model's own format",
      template_kind(source));
}

}  // namespace heed::lm::detail
