// heed generate, chat and perplexity, and what the other commands do with a language model.
#include <algorithm>
#include <cmath>
#include <csignal>

#include "tensor/safetensors.hpp"
#include "tests/cli/program.hpp"
#include "tests/lm/chat_models.hpp"
#include "tests/lm/reference.hpp"
#include "text/gpt_tokenizer.hpp"

using namespace heed::testing;

namespace {

const std::string tiny_gpt2 = language_models / "gpt2";
const std::string tiny_llama = language_models / "llama";
const std::string a_translator = HEED_TEST_DATA "/reverse-model";

Arguments greedy_command(Arguments words) {
  words.insert(words.end(), {"--temperature", "0", "--threads", "1"});
  return words;
}

/// Makes a copy of the tiny Llama answer for ever: all its logits are equal, so it writes id 0.
void make_endless(const ModelCopy& copy) {
  heed::NamedTensors weights = heed::load_safetensors(copy / "model.safetensors");
  weights.at("model.norm.weight").fill_(0);
  heed::save_safetensors(copy / "model.safetensors", weights);
  copy.patch("config.json", R"({"max_position_embeddings": 1000000})");
}

}  // namespace

TEST_CASE("generate writes the continuation alone, from --prompt or from standard input") {
  const std::string prompt = "<|endoftext|>The c";
  const std::string rest = "at sleeps on the warm wall.\nThe dog waits at the gate for the boy.\n";
  const Outcome given =
      run_heed(greedy_command({"generate", tiny_llama + "-untied", "--prompt", prompt}));
  CHECK(given.out == rest);
  CHECK(given.err.empty());
  CHECK(run_heed(greedy_command({"generate", tiny_llama + "-untied"}), {.input = prompt}).out ==
        rest);
  CHECK_REFUSED(run_heed({"generate", tiny_gpt2, "--prompt", "caf\xE9"}), 2, "not valid UTF-8");
  CHECK_REFUSED(run_heed({"generate", tiny_gpt2}, {.input = "caf\xE9"}), 1, "standard input");
}

TEST_CASE("generate --ids writes the ids of transformers, with the end token") {
  const nlohmann::json expected = expected_of_language_models();
  const Outcome outcome = run_heed(greedy_command(
      {"generate", tiny_gpt2, "--ids", "--prompt", expected["prompts"][1].get<std::string>()}));
  const auto ids = expected["models"]["gpt2"]["greedy"][1].get<std::vector<int>>();
  REQUIRE(ids.back() == 0);
  CHECK(outcome.out == fmt::format("{}\n", fmt::join(ids, " ")));
}

TEST_CASE("--weights rounds the weights a little, and its default not at all") {
  const TempFolder folder;
  const std::string text = folder.write("text", "The cat sleeps on the warm wall.\nA dog runs.\n");
  const auto loss = [&](const std::string& model, Arguments flags) {
    flags.insert(flags.begin(), {"perplexity", model, text, "--json"});
    return nlohmann::json::parse(run_heed(flags).out)["loss"].get<double>();
  };
  for (const std::string& model : {tiny_gpt2, tiny_llama}) {
    const double exact = loss(model, {});
    CHECK(loss(model, {"--weights", "float32"}) == exact);
    CHECK(loss(model, {"--weights", "bfloat16"}) == doctest::Approx(exact).epsilon(0.01));
    const double rounded = loss(model, {"--weights", "int8"});
    CHECK(rounded != exact);
    CHECK(rounded == doctest::Approx(exact).epsilon(0.02));
  }
  CHECK(
      run_heed(greedy_command({"chat", tiny_llama, "--weights", "int8"}), {.input = "I am Eve.\n"})
          .out == "Hello!\n");
  CHECK_REFUSED(run_heed({"generate", tiny_gpt2, "--weights", "int4"}), 2, "bfloat16");
}

TEST_CASE("the seed decides what is drawn, and each sampling flag has its effect") {
  const auto drawn = [](Arguments flags) {
    flags.insert(flags.begin(), {"generate", tiny_llama, "--prompt", "The", "--max-tokens", "20"});
    const Outcome outcome = run_heed(flags);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  };
  const std::string greedy = drawn({"--temperature", "0"});
  const std::string hot = drawn({"--temperature", "5", "--seed", "1"});
  CHECK(hot != greedy);
  CHECK(drawn({"--temperature", "5", "--seed", "1", "--threads", "1"}) == hot);
  CHECK(drawn({"--temperature", "5", "--seed", "2"}) != hot);
  CHECK(drawn({"--temperature", "5", "--top-k", "1"}) == greedy);
  CHECK(drawn({"--temperature", "5", "--top-p", "0.001"}) == greedy);
  CHECK(drawn({"--temperature", "0", "--repetition-penalty", "50"}) != greedy);
}

TEST_CASE("generate names the context when the prompt, or the text, is longer") {
  CHECK_REFUSED(run_heed({"generate", tiny_gpt2}, {.input = std::string(97, 'x')}), 1,
                "97 tokens, but the model's context is 96");
  const ModelCopy copy("llama");
  copy.patch("generation_config.json", R"({"eos_token_id": []})");
  const Outcome outcome = run_heed({"generate", copy.path(), "--ids", "--max-tokens", "10"},
                                   {.input = std::string(90, 'x')});
  CHECK(outcome.status == 0);
  CHECK(std::ranges::count(outcome.out, ' ') == 9);
  CHECK_CONTAINS(outcome.err, "outgrew the model's context of 96 tokens");
}

TEST_CASE("a model's control characters reach a pipe as they are, and a terminal as symbols") {
  const Arguments words = greedy_command({"generate", tiny_gpt2, "--prompt", "<|endoftext|>R"});
  CHECK(run_heed(words).out == "ed is \x1b[31mred\x1b[0m,\tand a bell\a rings.\r\n\n");
  CHECK_CONTAINS(run_heed(words, {.terminal = true}).out,
                 "ed is ␛[31mred␛[0m,\tand a bell␇ rings.␍");
}

TEST_CASE("chat answers each line before it reads the next, and remembers") {
  Process chat(greedy_command({"chat", tiny_llama}));
  chat.write("I am Eve.\n");
  CHECK(chat.read_line() == "Hello!");
  chat.write("\r\nWho am I?\r\n");
  CHECK(chat.read_line() == "You are Eve.");
  const Outcome outcome = chat.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
}

TEST_CASE("a message that looks like the start of a document is a message") {
  for (const std::string message : {"<html>", "<?xml version=\"1.0\"?>", "<seg>a</seg>"}) {
    const Outcome outcome =
        run_heed({"chat", tiny_llama, "--ids", "--max-tokens", "1"}, {.input = message + "\nHi\n"});
    CHECK(outcome.status == 0);
    CHECK(lines_of(outcome.out).size() == 2);
  }
}

TEST_CASE("chat says when it forgets, cuts an answer or refuses a line, and goes on") {
  const Outcome outcome =
      run_heed(greedy_command({"chat", tiny_llama}),
               {.input = "I am Ann.\n" + std::string(99, 'x') + "\nWho am I?\nI am Bob.\n"});
  CHECK(lines_of(outcome.out) == Arguments{"Hello!", "", "You are Ann.", "Hello!"});
  CHECK_REFUSED(outcome, 1, "line 2: with the template");
  CHECK_CONTAINS(outcome.err, "outgrew the model's context of 96 tokens");

  const ModelCopy copy("llama");
  make_endless(copy);
  CHECK_CONTAINS(
      run_heed(greedy_command({"chat", copy.path(), "--max-tokens", "2"}), {.input = "Hi"}).err,
      "cut off at --max-tokens 2");
  copy.patch("config.json", R"({"max_position_embeddings": 40})");
  CHECK_CONTAINS(run_heed(greedy_command({"chat", copy.path()}), {.input = "Hi"}).err,
                 "filled the model's context of 40 tokens");
  CHECK_REFUSED(run_heed({"chat", tiny_llama, "--system", std::string(99, 'x')}, {.input = "Hi"}),
                1, "context is 96");
}

TEST_CASE("Ctrl-C stops an answer and not the chat, but it ends generate") {
  const ModelCopy copy("llama");
  make_endless(copy);
  Process chat(greedy_command({"chat", copy.path(), "--max-tokens", "900000", "--ids"}));
  chat.write("Hi\n");
  REQUIRE(chat.wait_for("0 0"));
  chat.signal(SIGINT);
  CHECK(chat.read_line().starts_with("0 0"));
  chat.write("caf\xE9\n");
  CHECK_REFUSED(chat.finish(), 1, "line 2");

  Process generate(greedy_command(
      {"generate", copy.path(), "--prompt", "Hi", "--max-tokens", "900000", "--ids"}));
  REQUIRE(generate.wait_for("0 0"));
  generate.signal(SIGINT);
  const Outcome outcome = generate.finish();
  CHECK(outcome.status == 130);
  CHECK(outcome.out.ends_with("0\n"));
}

TEST_CASE("at chat's prompt, only a second Ctrl-C ends it") {
  Process chat(greedy_command({"chat", tiny_llama}), {.terminal = true});
  REQUIRE(chat.wait_for("> "));
  chat.signal(SIGINT);
  REQUIRE(chat.wait_for("Ctrl-C again"));
  chat.write("I am Ann.\n");
  CHECK(chat.wait_for("Hello!"));
  CHECK(chat.finish().status == 0);
}

TEST_CASE("at a terminal, chat edits lines, keeps pasted lines together, and has commands") {
  const TempFolder folder;
  const ModelCopy copy("llama");
  copy.patch("config.json", R"({"max_position_embeddings": 1000})");
  Process chat(greedy_command({"chat", copy.path(), "--max-tokens", "8"}),
               {.environment = {{"TERM", "xterm"}, {"LC_ALL", "C"}},
                .folder = folder.path(),
                .terminal = true});
  const auto wait_for_prompt = [&] {  // which follows an empty line
    while (chat.read_line().find_first_not_of('\r') != std::string::npos) {
    }
  };
  const auto type = [&](std::string_view keys) {
    chat.write(keys);
    chat.write("\r");
    chat.read_line();
    wait_for_prompt();
  };
  wait_for_prompt();
  type("/help");
  type("I am Ann.");
  type("/reset");
  type("I am ve\x1b[D\x1b[DE\x05.");  // Left, Left, and Ctrl-E
  type("\x1b[A\x7f?");                // Up, and Backspace
  type("你们们\x7f好");
  type("one\r\ttwo\r/bye");
  type("/save talk.jsonl");
  chat.write("/bye\r");
  chat.wait_until([] { return false; });  // it must end without Ctrl-D
  const Outcome outcome = chat.finish();
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.out, "/save FILE");

  Arguments asked;
  const nlohmann::json saved = json_in(folder / "talk.jsonl");
  for (const nlohmann::json& turn : saved["messages"]) {
    if (turn["role"] == "user") asked.push_back(turn["content"]);
  }
  CHECK(asked == Arguments{"I am Eve.", "I am Eve?", "你们好", "one\n\ttwo\n/bye"});
  CHECK(saved["messages"][1]["content"] == "Hello!");
  CHECK(run_heed({"train", "--init", copy.path(), "--chat", folder / "talk.jsonl", "--steps", "1",
                  "--out", folder / "run"})
            .status == 0);
}

TEST_CASE("from a pipe, a command is a message") {
  const Outcome outcome =
      run_heed({"chat", tiny_llama, "--ids", "--max-tokens", "1"}, {.input = "/bye\n/help\n"});
  CHECK(lines_of(outcome.out).size() == 2);
}

TEST_CASE("chat writes a model's thinking to standard error, and its answer to standard output") {
  const TempFolder folder;
  heed::lm::save_model(folder.path(), thinking_model());
  const Outcome outcome = run_heed(greedy_command({"chat", folder.path()}), {.input = "Hi\n"});
  CHECK(outcome.out == "Ok\n");
  CHECK(outcome.err == "Thinking: Hm\n\n");
}

TEST_CASE("--chat gives GPT-2 the tokens of ChatML, and so does its adapter") {
  const TempFolder folder;
  const std::string talks =
      folder.write("talks.jsonl", R"({"prompt": "Hi", "completion": "The cat"})");
  const std::string text = folder.write("text", "<|im_start|>user\nHi<|im_end|>");
  for (const std::string& base : {tiny_gpt2, tiny_gpt2 + "-untied"}) {
    const std::filesystem::path run = folder / std::filesystem::path(base).filename();
    REQUIRE(run_heed({"train", "--init", base, "--chat", talks, "--lora", "4", "--lr", "0.01",
                      "--steps", "150", "--out", run})
                .status == 0);
    CHECK(run_heed(greedy_command({"chat", run}), {.input = "Hi"}).out == "The cat\n");
    const auto loss = [&](const std::filesystem::path& model) {
      return nlohmann::json::parse(run_heed({"perplexity", model, text, "--json"}).out)["loss"]
          .get<double>();
    };
    CHECK(loss(run / "adapter") == doctest::Approx(loss(run)).epsilon(1e-4));
  }
}

TEST_CASE("chat ends when its output is gone") {
  const TempFolder folder;
  const RunOptions full_disk = {.input = "a\nb\n", .output = folder / "out", .file_size_limit = 1};
  CHECK_REFUSED(run_heed({"chat", tiny_llama}, full_disk), 1,
                "heed: cannot write to standard output");
}

TEST_CASE("perplexity gives the loss of transformers") {
  const nlohmann::json expected = expected_of_language_models();
  const TempFolder folder;
  const std::string file = folder.write("sample.txt", expected["sample"].get<std::string>());
  const nlohmann::json& llama = expected["models"]["llama"];
  const auto result = nlohmann::json::parse(
      run_heed({"perplexity", tiny_llama, file, "--context", "16", "--stride", "5", "--json"}).out);
  const auto loss = llama["losses"][1]["loss"].get<double>();
  const double bytes = bytes_of(file).size() - std::string("The").size();
  CHECK(result.size() == 4);
  CHECK(result["tokens"] == llama["tokens"]);
  CHECK(result["loss"].get<double>() == doctest::Approx(loss));
  CHECK(result["perplexity"].get<double>() == doctest::Approx(std::exp(loss)));
  CHECK(result["bits_per_byte"].get<double>() ==
        doctest::Approx(loss * llama["tokens"].get<double>() / std::log(2) / bytes));
  CHECK_CONTAINS(run_heed({"perplexity", tiny_llama, file}).out,
                 fmt::format("loss {:.4f}", llama["losses"][0]["loss"].get<double>()));

  CHECK_REFUSED(run_heed({"perplexity", tiny_llama, file, "--context", "97"}), 1, "the model's 96");
  CHECK_REFUSED(run_heed({"perplexity", tiny_llama, file, "--context", "4", "--stride", "5"}), 2,
                "--stride");
  CHECK_REFUSED(run_heed({"perplexity", tiny_llama, folder.write("empty", "")}), 1,
                "at least 2 tokens");
}

TEST_CASE("no command drops a character that the tokenizer lacks") {
  const ModelCopy copy("llama");
  heed::text::GptTokenizer::learn_characters("ab\n",
                                             {"<|endoftext|>", "<|im_start|>", "<|im_end|>"})
      .save(copy / "tokenizer.json");
  const std::string named = "\"水\" (U+6C34)";
  const std::string text = copy.write("text", "ab水ab");
  const TempFolder folder;
  for (const Arguments& words :
       {Arguments{"perplexity", copy.path(), text},
        Arguments{"generate", copy.path(), "--prompt", "a水"},
        Arguments{"explain", copy.path(), "a水", "--out", folder / "page.html"},
        Arguments{"chat", copy.path()}, Arguments{"chat", copy.path(), "--system", "水"},
        Arguments{"bpe", "encode", copy.path()},
        Arguments{"train", "--init", copy.path(), "--text", text, "--out", folder / "run"},
        Arguments{
            "train", "--init", copy.path(), "--out", folder / "run", "--chat",
            copy.write("chat", R"({"messages": [{"role": "assistant", "content": "水"}]})")}}) {
    const Outcome outcome = run_heed(words, {.input = "a水\n"});
    CHECK_REFUSED(outcome, 1, named);
    CHECK(outcome.out.find_first_not_of('\n') == std::string::npos);
  }
}

TEST_CASE("the cache is found through variables, and a pinned download in it") {
  const TempFolder home;
  const std::filesystem::path snapshots = home / "hf/hub/models--own--model/snapshots";
  create_directories(snapshots);
  std::filesystem::copy(tiny_llama, snapshots / "abc123");
  const auto with_home = [&](const std::string& value, const Arguments& words) {
    return run_heed(words, {.environment = {{"HF_HOME", value},
                                            {"PLACE", home.path()},
                                            {"HF_HUB_CACHE", ""},
                                            {"HUGGINGFACE_HUB_CACHE", ""}}});
  };
  const Arguments generate{"generate", "own/model", "--prompt", "a", "--max-tokens", "1"};
  CHECK(with_home("$PLACE/hf", generate).status == 0);
  CHECK(with_home("${PLACE}/hf", generate).status == 0);
  CHECK_REFUSED(with_home("$UNSET_PLACE/hf", generate), 1, "is in $UNSET_PLACE/hf/hub");
  CHECK_REFUSED(with_home("$PLACE/hf", {"train", "--init", "own/model", "--pairs", "a.tsv", "--out",
                                        home / "run"}),
                2, "--init own/model is a language model");
  std::filesystem::copy(tiny_llama, snapshots / "def456");
  CHECK_REFUSED(with_home("$PLACE/hf", generate), 1, "several revisions of own/model");
}

TEST_CASE("a name is found in Hugging Face's cache, wherever the environment puts that") {
  const TempFolder home;
  const std::filesystem::path entry = home / "huggingface/hub/models--some--tiny";
  std::filesystem::create_directories(entry / "snapshots/abc1");
  std::filesystem::create_directories(entry / "refs");
  home.write(entry / "refs/main", "abc1");
  for (const auto& file : std::filesystem::directory_iterator(tiny_llama)) {
    std::filesystem::create_symlink(file, entry / "snapshots/abc1" / file.path().filename());
  }
  const auto with = [&](const char* variable, const std::string& value) {
    RunOptions options = {.input = "I am Ann.", .folder = home.path()};
    for (const char* other : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME"})
      options.environment[other] = "";
    options.environment["HOME"] = home.path();
    options.environment[variable] = value;
    return options;
  };
  const Arguments words = greedy_command({"chat", "some/tiny"});
  RunOptions cache = with("HF_HUB_CACHE", "~/huggingface/hub");
  cache.environment["HF_HOME"] = "/nowhere";
  CHECK(run_heed(words, cache).out == "Hello!\n");
  CHECK(run_heed(words, with("HF_HOME", home / "huggingface")).out == "Hello!\n");
  CHECK(run_heed(words, with("XDG_CACHE_HOME", home.path())).out == "Hello!\n");
  CHECK(run_heed({"bpe", "encode", "some/tiny"}, cache).status == 0);
  CHECK_REFUSED(run_heed({"translate", "some/tiny"}, cache), 1, "`heed generate`");

  CHECK_REFUSED(run_heed({"chat", "some/other"}, cache), 1, "`./run model some/other`");
  CHECK(run_heed({"chat", "some/$(x)"}, cache).err.find("./run") == std::string::npos);
  std::filesystem::remove(entry / "snapshots/abc1/model.safetensors");  // a download that broke off
  CHECK_REFUSED(run_heed(words, cache), 1, "`./run model some/tiny`");
}

TEST_CASE("a command that is given the wrong kind of model names the right command") {
  const TempFolder folder;
  const std::string file = folder.write("text", "1 2\n");
  CHECK_REFUSED(run_heed({"generate", a_translator}), 1, "`heed translate`");
  CHECK_REFUSED(run_heed({"chat", a_translator}), 1, "`heed translate`");
  CHECK_REFUSED(run_heed({"perplexity", a_translator, file}), 1, "`heed score`");
  CHECK_REFUSED(run_heed({"translate", tiny_llama + "-untied"}), 1, "`heed generate`");
  CHECK_REFUSED(run_heed({"score", tiny_gpt2, "--source", file, "--target", file}), 1,
                "`heed perplexity`");
  CHECK_REFUSED(run_heed({"chat", tiny_gpt2}), 1, "`heed generate`");
  CHECK_REFUSED(run_heed({"average", tiny_gpt2, a_translator, "--out", folder / "mean"}), 1,
                "is a translator");
  CHECK_REFUSED(run_heed({"average", a_translator, tiny_gpt2, "--out", folder / "mean"}), 1,
                "is not a translator");
}

TEST_CASE("bpe encode, bpe decode and average work on a language model") {
  CHECK(run_heed({"bpe", "encode", tiny_llama}, {.input = " the 你<|im_end|>\n"}).out ==
        "␣the ␣ <0xE4> <0xBD> <0xA0> <|im_end|>\n");
  const std::string text = "  two  spaces\t你\r\n\n<|endoftext|>\n";
  const std::string ids =
      run_heed({"bpe", "encode", tiny_gpt2 + "/tokenizer.json", "--ids"}, {.input = text}).out;
  CHECK(ids.ends_with("\n\n0\n"));
  CHECK(run_heed({"bpe", "decode", tiny_gpt2}, {.input = ids}).out == text);

  const TempFolder folder;
  REQUIRE(run_heed({"average", tiny_llama, tiny_llama, "--out", folder / "mean"}).status == 0);
  CHECK(run_heed(greedy_command({"chat", folder / "mean"}), {.input = "I am Ann."}).out ==
        "Hello!\n");
}

TEST_CASE("--out cannot name a part of a language model, present or not") {
  const ModelCopy copy("llama-untied");
  const std::string text = copy.write("text", "some text\n");
  for (const char* part :
       {"model.safetensors", "chat_template.jinja", "tokenizer_config.json",
        "generation_config.json", "model-00001-of-00002.safetensors", "adapter/x"}) {
    CHECK_REFUSED(run_heed({"bpe", "learn", text, "--vocab-size", "300", "--out", copy / part}), 1,
                  "is part of the model");
  }
}

TEST_CASE("sampling starts from the model's generation_config.json, with a new seed each time") {
  const ModelCopy copy("llama");
  const auto generate = [&](Arguments flags) {
    flags.insert(flags.begin(), {"generate", copy.path(), "--prompt", "The", "--ids"});
    return run_heed(flags);
  };
  const std::string greedy = generate({"--temperature", "0"}).out;
  const std::string hot = generate({"--temperature", "9", "--top-k", "50", "--seed", "1"}).out;
  copy.patch("generation_config.json", R"({"do_sample": true, "temperature": 9, "top_k": 50})");
  CHECK(generate({"--seed", "1"}).out == hot);
  CHECK(generate({"--top-k", "1"}).out == greedy);

  const Outcome drawn = generate({});
  const std::size_t start = drawn.err.find("--seed ") + 7;
  const std::string seed = drawn.err.substr(start, drawn.err.find('\n', start) - start);
  CHECK(generate({"--seed", seed}).out == drawn.out);
  CHECK(generate({}).err.find("--seed " + seed + "\n") == std::string::npos);

  copy.patch("generation_config.json", R"({"do_sample": false})");
  CHECK(generate({}).out == greedy);
  CHECK(generate({"--top-k", "50", "--seed", "1"}).out != greedy);
}
