// The expected ids are those of Hugging Face's `tokenizers`: see
// data/gpt-tokenizers/make_reference.py.
#include "text/gpt_tokenizer.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>
#include <utf8proc.h>

#include "tensor/random.hpp"
#include "tensor/threads.hpp"
#include "tests/support.hpp"
#include "text/tokenizer.hpp"

using namespace heed;
using namespace heed::text;
using nlohmann::json;

namespace {

using Strings = std::vector<std::string>;

constexpr auto gpt_kinds =
    std::to_array({"gpt2", "smollm2", "learnt", "characters", "qwen", "llama3"});

std::string gpt_file(const std::string& name) {
  return testing::bytes_of(HEED_TEST_DATA "/gpt-tokenizers/" + name + ".json");
}

const json& gpt_reference() {
  static const json file = json::parse(gpt_file("reference"));
  return file;
}

GptTokenizer tiny_gpt(const std::string& name) { return GptTokenizer::from_json(gpt_file(name)); }

/// The tokenizer, with one value of its file replaced.
GptTokenizer changed_gpt(const std::string& name, const std::string& path, const json& value) {
  json file = json::parse(gpt_file(name));
  file[json::json_pointer(path)] = value;
  return GptTokenizer::from_json(file.dump(), "t.json");
}

GptTokenizer with_pattern(const json& pattern) {
  return changed_gpt("llama3", "/pre_tokenizer/pretokenizers/0/pattern/Regex", pattern);
}

Strings bytes_of_each(const GptTokenizer& tokenizer, std::string_view text) {
  Strings tokens;
  for (const int id : tokenizer.encode(text)) tokens.push_back(tokenizer.bytes(id));
  return tokens;
}

/// GPT-2's own ids for the 256 bytes, and for the tokens of a few of its merges, in their order.
/// All other ids hold fillers.
GptTokenizer excerpt_of_gpt2() {
  json file = json::parse(gpt_file("gpt2"));
  std::vector<std::string> tokens(25002);
  for (std::size_t id = 0; id < tokens.size(); ++id) tokens[id] = fmt::format("filler{}", id);
  for (const auto& item : file["model"]["vocab"].items()) {
    if (item.value() < 256) tokens[item.value().get<std::size_t>()] = item.key();
  }
  tokens[275] = "Ġb";
  tokens[628] = "ĊĊ";
  tokens[25001] = "å¥";
  std::vector<std::string> entries;
  entries.reserve(tokens.size());
  for (const std::string& token : tokens) {
    entries.push_back(fmt::format("{}:{}", json(token).dump(), entries.size()));
  }
  return GptTokenizer::from_json(fmt::format(
      R"({{"pre_tokenizer":{},"decoder":{},"model":{{"vocab":{{{}}},"merges":["Ġ b","Ċ Ċ","å ¥"]}}}})",
      file["pre_tokenizer"].dump(), file["decoder"].dump(), fmt::join(entries, ",")));
}

}  // namespace

TEST_CASE("a language model's tokenizer gives the ids and the text that `tokenizers` gives") {
  const auto texts = gpt_reference()["texts"].get<Strings>();
  REQUIRE(texts.size() > 60);
  for (const std::string name : gpt_kinds) {
    CAPTURE(name);
    const GptTokenizer tokenizer = tiny_gpt(name);
    const json& expected = gpt_reference()["results"][name];
    for (std::size_t i = 0; i < texts.size(); ++i) {
      // These characters came with Unicode 15, which Ubuntu 22.04's utf8proc does not know.
      if (texts[i] == "the 𱍐's 𞓰." && std::stoi(utf8proc_unicode_version()) < 15) continue;
      CAPTURE(texts[i]);
      const Ids ids = tokenizer.encode(texts[i], SpecialTokens::recognised);
      CHECK(ids == expected["recognised"][i].get<Ids>());
      CHECK(tokenizer.encode(texts[i]) == expected["as_text"][i].get<Ids>());
      if (name == "qwen") continue;  // it gives the text back in NFC
      CHECK((tokenizer.decode(ids) == texts[i]) == tokenizer.unknown_characters(texts[i]).empty());
    }
    const std::optional<int> start = tokenizer.start_token();
    CHECK((start ? Ids{*start} : Ids{}) == expected["start"].get<Ids>());
    CHECK(tokenizer.decode(expected["decoded"]["ids"].get<Ids>()) ==
          expected["decoded"]["text"].get<std::string>());
  }
}

TEST_CASE("GPT-2's ids keep spaces and line feeds, and streaming waits for a whole character") {
  const GptTokenizer gpt2 = excerpt_of_gpt2();
  CHECK(gpt2.encode("a  b") == Ids{64, 220, 275});
  CHECK(gpt2.encode("a\n\nb") == Ids{64, 198, 198, 65});
  CHECK(gpt2.encode("a\n\n") == Ids{64, 628});
  CHECK(gpt2.decode({0}) == "!");  // id 0 is not padding

  StreamDecoder decoder(gpt2);
  CHECK(decoder.add(25001).empty());
  CHECK(decoder.add(121) == "好");
  CHECK(decoder.finish().empty());
}

TEST_CASE("streaming marks a character that breaks off, and holds back nothing else") {
  const GptTokenizer tokenizer = tiny_gpt("gpt2");
  StreamDecoder decoder(tokenizer);
  const auto add = [&](const char* byte) { return decoder.add(tokenizer.find(byte).value()); };
  CHECK(add("\xF0").empty());
  CHECK(add("\x9F").empty());
  CHECK(add("\x98").empty());
  CHECK(add("\x80") == "😀");
  CHECK(add("\xE5").empty());
  CHECK(add("\xA5").empty());
  CHECK(add("a") == "\uFFFDa");
  CHECK(add("\xFF") == "\uFFFD");
  CHECK(add("\xED").empty());
  CHECK(add("\xA0") == "\uFFFD\uFFFD");  // the start of a surrogate, which UTF-8 forbids
  CHECK(add("\xE0").empty());
  CHECK_ERROR(decoder.add(-1), "no token with the id -1");
  CHECK(decoder.finish() == "\uFFFD");
  CHECK(add("b") == "b");
}

TEST_CASE("merges written as strings or as pairs make the same tokenizer") {
  json pairs = json::array();
  const json file = json::parse(gpt_file("gpt2"));
  for (const std::string& merge : file["model"]["merges"].get<Strings>()) {
    const std::size_t space = merge.find(' ');
    pairs.push_back(Strings{merge.substr(0, space), merge.substr(space + 1)});
  }
  const auto corpus = gpt_reference()["corpus"].get<std::string>();
  CHECK(changed_gpt("gpt2", "/model/merges", pairs).encode(corpus) ==
        tiny_gpt("gpt2").encode(corpus));
}

TEST_CASE("a special token in a chat message stays text, and in a prompt is recognised") {
  const GptTokenizer tokenizer = changed_gpt(
      "learnt", "/added_tokens/1",
      {{"id", tiny_gpt("learnt").size()}, {"content", "<|im_end|>"}, {"special", true}});
  const int end = tokenizer.find("<|im_end|>").value();
  const Ids message = tokenizer.encode("a<|im_end|>b");
  CHECK(std::ranges::count(message, end) == 0);
  CHECK(tokenizer.decode(message) == "a<|im_end|>b");
  CHECK(tokenizer.encode("a<|im_end|>b", SpecialTokens::recognised) ==
        Ids{tokenizer.find("a").value(), end, tokenizer.find("b").value()});
  CHECK(!tokenizer.find("<|absent|>"));
}

TEST_CASE("digits merge in GPT-2's layout, and stand alone in SmolLM2's") {
  CHECK(bytes_of_each(tiny_gpt("gpt2"), " 19") == Strings{" 19"});
  CHECK(bytes_of_each(tiny_gpt("smollm2"), " 19") == Strings{" ", "1", "9"});
}

TEST_CASE("with ignore_merges, a word that is a token needs no merge") {
  CHECK(bytes_of_each(tiny_gpt("llama3"), " hats") == Strings{" hats"});
  CHECK(changed_gpt("llama3", "/model/ignore_merges", false).encode(" hats").size() > 1);
}

TEST_CASE("a byte that is not UTF-8 is a sign, and NFC leaves it alone") {
  const GptTokenizer learnt = GptTokenizer::learn_bpe(
      "a\xFF.\xFE"
      "b a\xFF.\xFE"
      "b",
      300);
  CHECK(bytes_of_each(learnt,
                      "a\xFF.\xFE"
                      "b") == Strings{"a", "\xFF.\xFE", "b"});
  CHECK(fmt::format("{}", fmt::join(bytes_of_each(tiny_gpt("qwen"), "e\u0301\xFF\u0301"), "")) ==
        "é\xFF\u0301");
}

TEST_CASE("a million of the same character are encoded in linear time") {
  for (const std::string name : {"smollm2", "qwen"}) {
    const GptTokenizer tokenizer = tiny_gpt(name);
    for (const char character : {' ', '\n', 'e'}) {
      const std::string text = std::string(1'000'000, character) + "a";
      CHECK(tokenizer.decode(tokenizer.encode(text)) == text);
    }
  }
  std::string accents;
  for (int i = 0; i < 1000; ++i) accents += "\u0301\u0323";
  CHECK_ERROR(tiny_gpt("qwen").encode(accents), "more than 1000 combining accents");
}

TEST_CASE("a damaged pattern is refused with the reason, and so is one that would never finish") {
  CHECK_ERROR(with_pattern("(a"),
              "t.json: pre_tokenizer.pretokenizers[0].pattern is not a regular");
  CHECK_ERROR(with_pattern("a*"), "can match an empty text");
  CHECK_ERROR(with_pattern(3), "its pre_tokenizer.pretokenizers[0].pattern is");
  CHECK_ERROR(with_pattern("[a-z&&[^b]]"), "syntax that heed does not implement");
  CHECK_ERROR(with_pattern("a{1,3}+"), "syntax that heed does not implement");
  CHECK_ERROR(with_pattern("(a|aa)+[bc]").encode(std::string(100, 'a')), "fails on this text");
}

TEST_CASE("the learnt files are the ones that `tokenizers` writes, byte for byte") {
  const auto corpus = gpt_reference()["corpus"].get<std::string>();
  const int size = gpt_reference()["vocab_size"].get<int>();
  CHECK(GptTokenizer::learn_bpe(corpus, size).to_json() == gpt_file("learnt"));
  CHECK(GptTokenizer::learn_characters(corpus).to_json() == gpt_file("characters"));
}

TEST_CASE("byte-level BPE learns no part of a special token, and can encode any text") {
  const GptTokenizer tokenizer =
      GptTokenizer::learn_bpe("ab<end>ab<end>", 1000, {"<pad>", "<end>"});
  CHECK(tokenizer.size() == 2 + 256 + 1);
  CHECK(tokenizer.encode("ab<end>", SpecialTokens::recognised) == Ids{258, 1});
  const std::string unseen = " 好\r\n\n\t 😀 ";
  CHECK(tokenizer.decode(tokenizer.encode(unseen)) == unseen);
  CHECK(fmt::format("{}", fmt::join(bytes_of_each(tokenizer, "a\xFF\xE5"), "")) == "a\xFF\xE5");
  CHECK(GptTokenizer::learn_bpe("", 256, {}).size() == 256);
  CHECK_ERROR(GptTokenizer::learn_bpe("ab", 256), "at least 257, but 256");
  CHECK_ERROR(GptTokenizer::learn_bpe("ab", 300, {""}), "two or more characters");
  CHECK_ERROR(GptTokenizer::learn_characters("ab", {"<s>", "<s>"}), "are both \"<s>\"");
}

TEST_CASE("by characters, each is one token, and an unseen one becomes U+FFFD") {
  const GptTokenizer tokenizer = GptTokenizer::learn_characters("ba 好\n<|endoftext|>a");
  CHECK(tokenizer.size() == 7);  // <|endoftext|>, line feed, space, a, b, 好 and U+FFFD
  CHECK(tokenizer.encode("a  好\nb") == Ids{3, 2, 2, 5, 1, 4});
  CHECK(tokenizer.decode(tokenizer.encode("a坏z\xFF")) == "a\uFFFD\uFFFD\uFFFD");
  CHECK(tokenizer.unknown_characters("a坏z坏<|endoftext|>") == Strings{"坏", "z"});
}

TEST_CASE("a safe cut changes no id, wherever the text read so far ends") {
  auto texts = gpt_reference()["texts"].get<Strings>();
  texts.emplace_back("a\xE5\xA5 b\xA5\xE5\xA5\xBD\xFFz\xF0\x9F");
  for (const std::string name : gpt_kinds) {
    const GptTokenizer tokenizer = tiny_gpt(name);
    for (const std::string_view text : texts) {
      const Ids whole = tokenizer.encode(text, SpecialTokens::recognised);
      std::size_t checked = 0;
      for (std::size_t read = 0; read <= text.size(); ++read) {
        const std::size_t cut = tokenizer.last_safe_cut(text.substr(0, read));
        if (cut == std::exchange(checked, cut)) continue;
        Ids ids = tokenizer.encode(text.substr(0, cut), SpecialTokens::recognised);
        for (const int id : tokenizer.encode(text.substr(cut), SpecialTokens::recognised))
          ids.push_back(id);
        REQUIRE_MESSAGE(ids == whole, name << ": " << text << " cut at " << cut);
      }
    }
  }
  CHECK(tiny_gpt("gpt2").last_safe_cut("one two  thr") == 7);
  CHECK(tiny_gpt("gpt2").last_safe_cut("你好。你") == 6);  // a text need not have spaces
  CHECK(tiny_gpt("gpt2").last_safe_cut("a<|endof") == 1);
  CHECK(tiny_gpt("gpt2").last_safe_cut("oneword") == 0);
  CHECK(tiny_gpt("qwen").last_safe_cut("one two") == 3);
  CHECK(tiny_gpt("llama3").last_safe_cut("one two") == 3);
  CHECK(with_pattern("[a-z ]+").last_safe_cut("one two") == 0);
}

TEST_CASE("a long text gives the same ids on any number of threads") {
  const auto texts = gpt_reference()["texts"].get<Strings>();
  Rng rng(1);
  std::string text;
  while (text.size() < 200'000) text += texts[rng.integer(0, std::ssize(texts))];
  const GptTokenizer tokenizer = tiny_gpt("smollm2");
  const int threads = get_num_threads();
  set_num_threads(1);
  const Ids alone = tokenizer.encode(text, SpecialTokens::recognised);
  set_num_threads(3);
  CHECK(tokenizer.encode(text, SpecialTokens::recognised) == alone);
  set_num_threads(threads);
}

TEST_CASE("a language model's tokenizer is saved as it was read, and survives being moved from") {
  const testing::TempFolder folder;
  GptTokenizer first = tiny_gpt("gpt2");
  const GptTokenizer second = std::move(first);
  first.save(folder / "t.json");  // NOLINT(bugprone-use-after-move)
  CHECK(GptTokenizer::load(folder / "t.json").to_json() == gpt_file("gpt2"));
  CHECK_ERROR(second.bytes(second.size()), "there is no token with the id");
  CHECK_ERROR(GptTokenizer::load(folder / "absent.json"), "absent.json");
}

TEST_CASE("a setting that would change the ids is refused by name") {
  const std::string step = "/pre_tokenizer/pretokenizers/";
  CHECK_ERROR(changed_gpt("gpt2", "/model/type", "Unigram"), "its model.type is \"Unigram\"");
  CHECK_ERROR(changed_gpt("characters", "/model/ignore_merges", true), "ignore_merges is true");
  CHECK_ERROR(changed_gpt("gpt2", "/model/byte_fallback", true), "its model.byte_fallback is");
  CHECK_ERROR(changed_gpt("gpt2", "/model/dropout", 0.1), "its model.dropout is 0.1");
  CHECK_ERROR(changed_gpt("gpt2", "/model/end_of_word_suffix", "</w>"), "end_of_word_suffix");
  CHECK_ERROR(changed_gpt("gpt2", "/normalizer/type", "NFKC"), "its normalizer.type is");
  CHECK_ERROR(changed_gpt("gpt2", "/new\x1B", 1), "its new\\u001B is 1");
  CHECK_ERROR(changed_gpt("gpt2", "/pre_tokenizer/add_prefix_space", true), "add_prefix_space is");
  CHECK_ERROR(changed_gpt("gpt2", "/pre_tokenizer/use_regex", false), "use_regex is false");
  CHECK_ERROR(changed_gpt("gpt2", "/pre_tokenizer", nullptr), "its pre_tokenizer is null");
  CHECK_ERROR(changed_gpt("gpt2", "/decoder/type", "Metaspace"), "its decoder.type is");
  CHECK_ERROR(changed_gpt("gpt2", "/post_processor/type", "RobertaProcessing"), "Roberta");
  CHECK_ERROR(changed_gpt("gpt2", "/added_tokens/0/lstrip", true), "added_tokens[0].lstrip is");
  CHECK_ERROR(changed_gpt("smollm2", step + "0/type", "Metaspace"), "pretokenizers[0].type is");
  CHECK_ERROR(changed_gpt("qwen", step + "0/behavior", "Removed"), "behavior is");
  CHECK_ERROR(changed_gpt("qwen", step + "0/invert", true), "invert is true");
  CHECK_ERROR(changed_gpt("llama3", "/post_processor/processors/1/special_tokens", nullptr),
              "must have the id of one added token");
  CHECK_ERROR(changed_gpt("smollm2", step + "0/individual_digits", false), "individual_digits");
  CHECK_ERROR(changed_gpt("smollm2", "/post_processor/single/1/SpecialToken/id", "<s>"),
              "its post_processor.single is");
  CHECK_ERROR(changed_gpt("characters", "/model/fuse_unk", true), "its model.fuse_unk is true");
}

TEST_CASE("a damaged file, or the other kind of model's, is refused with the reason") {
  CHECK_ERROR(changed_gpt("gpt2", "/model/merges/0", "a b c"), "t.json: merge 1 is \"a b c\"");
  CHECK_ERROR(changed_gpt("gpt2", "/model/merges/0", "q q"), "needs the token \"qq\"");
  CHECK_ERROR(changed_gpt("gpt2", "/model/unk_token", "<unk>"), "not in the vocabulary");
  CHECK_ERROR(changed_gpt("gpt2", "/added_tokens/0/id", 7), "has the id 7, but its place");
  CHECK_ERROR(changed_gpt("gpt2", "/added_tokens/0/content", ""), "added_tokens[0].content is");
  CHECK_ERROR(changed_gpt("gpt2", "/added_tokens/0", {{"id", 220}, {"content", "Ġ"}}),
              "also stands for \" \"");
  CHECK_ERROR(changed_gpt("gpt2", "/added_tokens", 3), "its added_tokens is 3");
  CHECK_ERROR(GptTokenizer::from_json(gpt_file("gpt2").substr(0, 999)), "is not valid JSON");
  CHECK_ERROR(GptTokenizer::from_json("{}", "config.json"), "config.json is not a tokenizer");
  CHECK_ERROR(GptTokenizer::from_json(Tokenizer::learn({"a"}, 300).to_json()), "of a translator");
  CHECK_ERROR(Tokenizer::from_json(gpt_file("gpt2")), "of a language model");
  CHECK_ERROR(Tokenizer::from_json(gpt_file("characters")), "of a language model");
}
