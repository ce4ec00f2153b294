// The settings of Qwen2.5, Qwen3 and Llama 3.2, whole and damaged.
#include <array>
#include <string>
#include <vector>

#include "lm/detail/config.hpp"
#include "lm/model.hpp"
#include "lm/train.hpp"
#include "tests/lm/reference.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

nn::LanguageModelConfig published_config(const std::string& name, const std::string& keys = "{}") {
  nlohmann::json file = json_in(HEED_TEST_DATA "/published-configs/" + name + ".json");
  file.merge_patch(nlohmann::json::parse(keys));
  return lm::detail::config_from_json({file, "config.json"});
}

}  // namespace

TEST_CASE("published configs give as many parameters as they do in transformers") {
  CHECK(published_config("qwen2.5-0.5b").parameter_count() == 494'032'768);
  CHECK(published_config("qwen3-0.6b").parameter_count() == 596'049'920);
  CHECK(published_config("llama-3.2-1b").parameter_count() == 1'235'814'400);
  // A window that is switched off changes nothing.
  CHECK(published_config("qwen2.5-0.5b", R"({"sliding_window": 4096})") ==
        published_config("qwen2.5-0.5b"));
}

TEST_CASE("a published config is read back as it was written") {
  for (const std::string name : {"qwen2.5-0.5b", "qwen3-0.6b", "llama-3.2-1b"}) {
    CAPTURE(name);
    const nn::LanguageModelConfig config = published_config(name);
    CHECK(lm::detail::config_from_json({lm::detail::config_to_json(config), "the copy"}) == config);
  }
}

TEST_CASE("a published config that was changed or damaged is an error that names the key") {
  const std::string yarn = R"({"rope_scaling": {"rope_type": "yarn", "factor": 4.0}})";
  const std::vector<std::array<std::string, 3>> cases = {
      {"llama-3.2-1b", yarn, R"(rope_type" is "yarn")"},
      {"qwen3-0.6b", yarn, R"(rope_type" is "yarn")"},
      {"qwen2.5-0.5b", R"({"rope_scaling": {"type": "yarn"}})", R"(rope_type" is "yarn")"},
      {"qwen3-0.6b", R"({"rope_parameters": {"rope_type": "llama3"}})", R"(is "llama3")"},
      {"qwen2.5-0.5b", R"({"use_sliding_window": true})", "use_sliding_window"},
      {"qwen3-0.6b", R"({"use_sliding_window": true})", "use_sliding_window"},
      {"qwen3-0.6b", R"({"attention_bias": true})", "attention_bias"},
      {"qwen3-0.6b", R"({"head_dim": 127})", "127"},
      {"qwen3-0.6b", R"({"model_type": "qwen3_moe"})", "qwen3_moe"},
  };
  for (const auto& row : cases) {
    CAPTURE(row[1]);
    CHECK_ERROR(published_config(row[0], row[1]), row[2]);
  }
  for (const std::string key : {"rope_type", "factor", "low_freq_factor", "high_freq_factor",
                                "original_max_position_embeddings"}) {
    for (const char* value : {"null", "0", "-1", "\"many\"", "[]"}) {
      const std::string keys = fmt::format(R"({{"rope_scaling": {{"{}": {}}}}})", key, value);
      CAPTURE(keys);
      CHECK_ERROR(published_config("llama-3.2-1b", keys), key);
    }
  }
}

TEST_CASE("the keys in the other files of those models are accepted") {
  const ModelCopy qwen("qwen3");
  qwen.write("generation_config.json", R"({"bos_token_id": 0, "pad_token_id": 0, "do_sample": true,
      "eos_token_id": [5, 0], "repetition_penalty": 1.1, "temperature": 0.7, "top_p": 0.8,
      "top_k": 20, "max_new_tokens": 2048, "transformers_version": "4.37.0"})");
  qwen.write("tokenizer_config.json", R"({"add_bos_token": false, "add_prefix_space": false,
      "added_tokens_decoder": {"0": {"content": "<|endoftext|>", "lstrip": false, "rstrip": false,
          "normalized": false, "single_word": false, "special": true}},
      "additional_special_tokens": ["<|endoftext|>"], "bos_token": null, "unk_token": null,
      "eos_token": "<|endoftext|>", "pad_token": "<|endoftext|>", "errors": "replace",
      "clean_up_tokenization_spaces": false, "model_max_length": 131072,
      "split_special_tokens": false, "tokenizer_class": "Qwen2Tokenizer"})");
  CHECK(lm::load_model(qwen.path()).end_tokens == text::Ids{5, 0});

  const ModelCopy llama("llama3");
  llama.write("tokenizer_config.json", R"({"bos_token": "<|endoftext|>",
      "eos_token": "<|endoftext|>", "clean_up_tokenization_spaces": true,
      "model_input_names": ["input_ids", "attention_mask"], "model_max_length": 131072,
      "tokenizer_class": "PreTrainedTokenizerFast"})");
  CHECK(lm::load_model(llama.path()).encode("") == text::Ids{0});
}

TEST_CASE("a new Qwen2 cuts texts as Qwen does, which transformers insists on") {
  const TempFolder folder;
  lm::TrainSettings settings{.text = {HEED_TEST_DATA "/cases/texts/book.txt"},
                             .vocab_size = 270,
                             .architecture = "qwen2",
                             .d_model = 8,
                             .heads = 2,
                             .layers = 1,
                             .context = 16,
                             .batch_tokens = 32};
  settings.run.out = folder / "run";
  settings.run.steps = 1;
  lm::train(settings);
  const nlohmann::json own = json_in(folder / "run/tokenizer.json");
  const nlohmann::json theirs = json_in(language_models / "qwen2/tokenizer.json");
  CHECK(own["normalizer"].dump() == theirs["normalizer"].dump());
  CHECK(own["pre_tokenizer"].dump() == theirs["pre_tokenizer"].dump());
}
