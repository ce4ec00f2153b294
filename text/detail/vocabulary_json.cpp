// tokenizer.json, as Hugging Face's `tokenizers` reads and writes it.
#include "base/json.hpp"
#include "tensor/error.hpp"
#include "text/detail/unicode.hpp"
#include "text/detail/vocabulary.hpp"

namespace heed::text::detail {
namespace {

using nlohmann::json;

/// Everything but the vocabulary and the merges: the one kind of tokenizer that heed implements.
constexpr std::string_view settings =
    R"({"version":"1.0","truncation":null,"padding":null,"added_tokens":[],)"
    R"("normalizer":{"type":"Prepend","prepend":" "},)"
    R"("pre_tokenizer":{"type":"Split","pattern":)"
    R"({"Regex":" ?[\\p{L}\\p{M}]+| ?\\p{N}| ?[^\\s\\p{L}\\p{M}\\p{N}]+|\\s"},)"
    R"("behavior":"Isolated","invert":false},"post_processor":null,)"
    R"("decoder":{"type":"Sequence","decoders":[{"type":"ByteFallback"},{"type":"Fuse"},)"
    R"({"type":"Strip","content":" ","start":1,"stop":0}]},)"
    R"("model":{"type":"BPE","dropout":null,"unk_token":null,"continuing_subword_prefix":null,)"
    R"("end_of_word_suffix":null,"fuse_unk":false,"byte_fallback":true,"ignore_merges":false,)";

const json& member(const json& object, const std::string& key) {
  static const json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::string describe(const json& value) {
  std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true);
  return text.size() > 160 ? text.substr(0, 160) + "…" : text;
}

/// Absent, null, false, 0, "" and [] all mean that a setting is not used.
bool is_off(const json& value) {
  return value.empty() || value == json(false) || value == json(0) || value == json("");
}

void check_setting(const json& got, const json& needed, std::string_view name,
                   std::string_view origin) {
  if (got == needed || (is_off(got) && is_off(needed))) return;
  throw Error(
      "{} is a kind of tokenizer that heed does not implement: its {} is {}, where heed needs {}. "
      "Make one with `heed bpe learn`",
      origin, name, describe(got), describe(needed));
}

/// A setting that heed ignored would give other ids than `tokenizers` does, so each must be known.
void check_kind(const json& file, std::string_view origin) {
  const json& model = member(file, "model");
  if (!model.is_object()) throw Error("{} is not a tokenizer: it has no \"model\" object", origin);
  const json needed = json::parse(std::string(settings) + R"("vocab":{},"merges":[]}})");
  const json& needed_model = member(needed, "model");

  check_setting(member(model, "type"), member(needed_model, "type"), "model.type", origin);
  for (const auto& [key, value] : needed.items()) {
    if (key != "model") check_setting(member(file, key), value, key, origin);
  }
  for (const auto& [key, value] : needed_model.items()) {
    if (key == "vocab" || key == "merges") continue;
    check_setting(member(model, key), value, "model." + key, origin);
  }
  const auto refuse_unknown_keys = [&](const json& object, const json& known) {
    for (const auto& [key, value] : object.items()) {
      if (!known.contains(key)) check_setting(value, json(), "setting " + quote(key), origin);
    }
  };
  refuse_unknown_keys(file, needed);
  refuse_unknown_keys(model, needed_model);
}

std::vector<std::string> parse_tokens(const json& vocab, std::string_view origin) {
  if (!vocab.is_object()) throw Error("{}: model.vocab must map each token to its id", origin);
  std::vector<std::string> tokens(vocab.size());
  for (const auto& [token, id] : vocab.items()) {
    if (!id.is_number_unsigned() || id.get<std::size_t>() >= tokens.size()) {
      throw Error("{}: the token {} has the id {}, but ids must be whole numbers from 0 to {}",
                  origin, quote(token), describe(id), tokens.size() - 1);
    }
    std::string& slot = tokens[id.get<std::size_t>()];
    if (!slot.empty()) {
      throw Error("{}: the tokens {} and {} both have the id {}", origin, quote(slot), quote(token),
                  describe(id));
    }
    slot = token;
  }
  return tokens;
}

Vocabulary::TokenPairs parse_merges(const json& merges, std::string_view origin) {
  if (!merges.is_array()) throw Error("{}: model.merges must be a list of pairs", origin);
  Vocabulary::TokenPairs pairs;
  for (const json& merge : merges) {
    if (!merge.is_array() || merge.size() != 2 || !merge[0].is_string() || !merge[1].is_string()) {
      throw Error(R"({}: merge {} is {}, but must be a pair of tokens such as ["e","s"])", origin,
                  pairs.size() + 1, describe(merge));
    }
    pairs.emplace_back(merge[0].get<std::string>(), merge[1].get<std::string>());
  }
  return pairs;
}

}  // namespace

Vocabulary parse_vocabulary(std::string_view text, std::string_view origin) {
  const json file = base::parse_json_object(text, origin);
  check_kind(file, origin);
  const json& model = member(file, "model");
  return {parse_tokens(member(model, "vocab"), origin),
          parse_merges(member(model, "merges"), origin), origin};
}

std::string serialize_vocabulary(const Vocabulary& vocabulary) {
  std::vector<std::string> tokens;
  std::vector<std::string> entries;
  for (const std::string& token : vocabulary.tokens()) {
    tokens.push_back(json(token).dump());
    entries.push_back(fmt::format("{}:{}", tokens.back(), entries.size()));
  }
  std::vector<std::string> merges;
  for (const MergeRule& rule : vocabulary.merges()) {
    merges.push_back(fmt::format("[{},{}]", tokens[rule.left], tokens[rule.right]));
  }
  return fmt::format(R"({}"vocab":{{{}}},"merges":[{}]}}}})", settings, fmt::join(entries, ","),
                     fmt::join(merges, ","));
}

}  // namespace heed::text::detail
