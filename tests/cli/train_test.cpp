// What `heed train` reads, says and writes. train_resume_test.cpp has the runs that go wrong.
#include <csignal>
#include <regex>
#include <set>

#include "seq2seq/model.hpp"
#include "tests/cli/training.hpp"
#include "training/log.hpp"

using namespace heed;
using namespace heed::testing;
using doctest::Approx;
using std::filesystem::exists;
using Names = std::vector<std::string>;

namespace {

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

/// A run whose validation loss must rise, because validation contradicts what it learns.
Flags overfitting(const Workshop& shop) {
  return {{"--pairs", shop.write("yes.tsv", repeated("a\tyes\n", 8))},
          {"--valid-pairs", shop.write("no.tsv", "b\tno\n")},
          {"--label-smoothing", "0"},
          {"--lr", "0.03"},
          {"--steps", "60"},
          {"--save-every", "10"},
          {"--keep", "1"}};
}

}  // namespace

TEST_CASE("a run's folder is a model, and so is each checkpoint") {
  const Workshop shop;
  const Outcome outcome = shop.attempt("run", {{"--save-every", "4"}});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.out.empty());
  CHECK(shop.checkpoints("run") == Names{"step-000004", "step-000008", "step-000010"});
  CHECK(shop.same_weights("run", "run/checkpoints/step-000010"));
  for (const char* model : {"run", "run/checkpoints/step-000004"}) {
    const Outcome translated = run_heed({"translate", shop / model}, {.input = "number 4\n"});
    CHECK(translated.status == 0);
    CHECK(lines_of(translated.out).size() == 1);
  }
}

TEST_CASE(
    "before training it reports what was kept, what was skipped, lengths and the first pair") {
  const Workshop shop;
  const std::string said = shop.train("run", {{"--pairs", "-"},
                                              {"--source", shop.write("a.txt", "a\n\nc c c\n")},
                                              {"--target", shop.write("b.txt", "x\ny\nx\n")}});
  CHECK_CONTAINS(said, "Training: 2 pairs from");
  CHECK_CONTAINS(said, "skipped 1, empty source: line 2");
  CHECK_CONTAINS(said, "source 2.5 (longest 3), target 1.0 (longest 1)");  // " a" is never merged
  CHECK_CONTAINS(said, "first source: a\n  first target: x\n");
  CHECK_CONTAINS(said, "Validation: none");
  CHECK(said.find("first source") < said.find("step "));
}

TEST_CASE("--columns picks the sides, and users' text cannot steer the terminal") {
  const Workshop shop;
  const std::string table = shop.write("t.csv", "de,en\nHund,dog\x1b[2J\nKatze,cat\n");
  const std::string said = shop.train("run", {{"--pairs", table}, {"--columns", "en,de"}});
  CHECK_CONTAINS(said, "first source: dog");
  CHECK_CONTAINS(said, "first target: Hund");
  CHECK_FALSE(mentions(said, "\x1b"));
}

TEST_CASE("held-out pairs are written out, the same for any seed, and never trained on") {
  const Workshop shop;
  std::string pairs;
  for (int n = 0; n < 40; ++n) pairs += fmt::format("s {}\tt {}\n", n / 2, n);
  const Flags flags{{"--pairs", shop.write("twice.tsv", pairs)}, {"--valid-size", "6"}};
  const std::string said = shop.train("one", flags);
  CHECK_CONTAINS(said, "Training: 34 pairs");
  CHECK_FALSE(mentions(said, "warning"));
  const Names held = lines_of(bytes_of(shop / "one/valid-source.txt"));
  CHECK(held.size() == 6);
  CHECK(std::set(held.begin(), held.end()).size() == 3);  // both of each source's pairs
  shop.train("two", flags + Flags{{"--seed", "2"}});
  CHECK(lines_of(bytes_of(shop / "two/valid-source.txt")) == held);

  CHECK_CONTAINS(shop.train("default"), "Validation: 3 pairs");
  CHECK_CONTAINS(shop.train("none", {{"--valid-size", "0"}}), "Training: 60 pairs");
  CHECK_FALSE(mentions(bytes_of(shop / "none/log.jsonl"), "valid_loss"));
}

TEST_CASE("a run says which training pairs it leaves out because they are validated on") {
  const Workshop shop;
  const std::string valid = shop.write("valid.tsv", "number 4\tvier\nnew\tneu\n");
  CHECK_CONTAINS(shop.train("run", {{"--valid-pairs", valid}}), "skipped 1, validated on: line 3");
}

TEST_CASE(
    "each validation shows its loss, the real rate and samples, and adds to the log and curves") {
  const Workshop shop;
  const std::string said =
      shop.train("run", {{"--lr", "0.01"}, {"--steps", "8"}, {"--save-every", "2"}});
  std::vector<training::LogRow> log = training::read_log(shop / "run");
  REQUIRE(log.size() == 5);
  CHECK(log[0].step == 0);
  CHECK_CONTAINS(said,
                 fmt::format("step 0  before training  valid loss {:.4f}", *log[0].valid_loss));
  log.erase(log.begin());
  CHECK(log[0].lr == Approx(0.01));
  CHECK(log[3].step == 8);
  CHECK(log[3].lr == Approx(0.005));
  CHECK(log[3].loss < log[0].loss);
  CHECK(log[3].seconds <= log[3].wall_seconds);
  CHECK(log[3].target_tokens_per_second > 0);
  CHECK_CONTAINS(said, fmt::format("valid loss {:.4f}  bleu {:.4g}  lr 5.00e-03",
                                   *log[3].valid_loss, log[3].metrics.at("bleu")));
  CHECK_CONTAINS(said, "  target  die Nummer ist");
  CHECK_CONTAINS(said, "  output  ");
  CHECK_CONTAINS(bytes_of(shop / "run/curves.svg"), ">validation<");
  CHECK_CONTAINS(bytes_of(shop / "run/curves.svg"), ">Validation bleu<");
}

TEST_CASE("a terminal gets a bar with the time left, in colour unless NO_COLOR is set") {
  const Workshop shop;
  const auto at_terminal = [&](const std::string& out, const std::string& no_color) {
    return shop
        .attempt(out, {},
                 {.environment = {{"TERM", "xterm"}, {"NO_COLOR", no_color}}, .terminal = true})
        .out;
  };
  const std::string colored = at_terminal("colored", "");
  CHECK_CONTAINS(colored, "\r\x1b[36m");
  CHECK_CONTAINS(colored, " left  step 1/10");
  const std::string plain = at_terminal("plain", "1");
  CHECK_CONTAINS(plain, "░");
  CHECK_FALSE(mentions(plain, "\x1b"));
}

TEST_CASE("without a terminal, progress comes as plain lines") {
  const Workshop shop;
  Process run(shop.command("run", {{"--steps", "100000000"}, {"--save-every", "100000000"}}));
  REQUIRE(run.wait_for(" left  step "));
  run.signal(SIGINT);
  CHECK(run.finish().err.find_first_of("\r\x1b") == std::string::npos);
}

TEST_CASE("a run warns if it will end inside its warm-up, and when it overfits") {
  const Workshop shop;
  CHECK_CONTAINS(shop.train("short", {{"--warmup", "11"}}),
                 "end at step 10, inside its warm-up of 11");
  CHECK_FALSE(mentions(shop.train("long", {{"--warmup", "10"}}), "warning"));

  const Flags contradicted{{"--pairs", shop.write("yes.tsv", repeated("a\tyes\n", 8))},
                           {"--valid-pairs", shop.write("no.tsv", "b\tno\n")},
                           {"--label-smoothing", "0"},
                           {"--lr", "0.03"},
                           {"--steps", "60"},
                           {"--save-every", "10"}};
  CHECK_CONTAINS(shop.train("overfit", contradicted), "the model is overfitting");
}

TEST_CASE("a warm-up that is not given fits the run, on resuming too") {
  const Workshop shop;
  const Flags flags{{"--warmup", "-"}, {"--steps", "20"}, {"--preset", "tiny"}};
  for (const Flags& more : {Flags{}, Flags{{"--resume", ""}}}) {
    const std::string said = shop.train("run", flags + more);
    CHECK_CONTAINS(said, "rises to 0.003 by step 5,");
    CHECK_FALSE(mentions(said, "warning"));
  }
  CHECK_CONTAINS(shop.train("given", flags + Flags{{"--warmup", "800"}}), "by step 800,");
}

TEST_CASE("a translator that overfits keeps its best state, and compare shows that one") {
  const Workshop shop;
  const std::string said = shop.train("run", overfitting(shop));
  const std::vector<training::LogRow> log = training::read_log(shop / "run");
  const training::LogRow best =
      *std::ranges::min_element(log.begin() + 1, log.end(), {}, &training::LogRow::valid_loss);
  REQUIRE(*log.back().valid_loss > *best.valid_loss + 0.05);
  CHECK_CONTAINS(said,
                 fmt::format("kept the model of step {}, and not that of step 60", best.step));
  CHECK(shop.same_weights("run", fmt::format("run/checkpoints/step-{:06}", best.step)));
  CHECK_CONTAINS(run_heed({"compare", shop / "run"}).out,
                 fmt::format("\nvalid loss         {:.4f}", *best.valid_loss));
}

TEST_CASE("--minutes settles on a number of steps, which gives the same run again") {
  const Workshop shop;
  const Flags flags{{"--schedule", "linear"}, {"--save-every", "100000"}, {"--lr", "0.01"}};
  const std::string said =
      shop.train("timed", flags + Flags{{"--steps", "-"}, {"--minutes", "0.005"}});
  const std::string steps = std::to_string(training::read_log(shop / "timed").back().step);
  CHECK_CONTAINS(said, "--steps " + steps + " gives the same run");
  CHECK_CONTAINS(bytes_of(shop / "timed/run.json"), "\"total_steps\": " + steps);
  CHECK_FALSE(exists(shop / "timed/.rehearsal"));
  shop.train("counted", flags + Flags{{"--steps", steps}});
  CHECK(shop.same_weights("timed", "counted"));
  CHECK(run_heed({"train", "--resume", "--out", shop / "timed"}).status == 0);
  CHECK(shop.same_weights("timed", "counted"));
}

TEST_CASE("a run ends at the first of --epochs and --steps") {
  const Workshop shop;
  const Flags one_batch{{"--batch-tokens", "9999"}};
  shop.train("epochs", one_batch + Flags{{"--epochs", "3"}});
  CHECK(shop.checkpoints("epochs") == Names{"step-000001", "step-000002", "step-000003"});
  shop.train("steps", one_batch + Flags{{"--epochs", "3"}, {"--steps", "2"}});
  CHECK(shop.checkpoints("steps").back() == "step-000002");
}

TEST_CASE("flags override the recipe, which overrides the preset") {
  const Workshop shop;
  const std::string recipe =
      shop.write("r.json", R"({"preset": "toy", "d-model": 32, "d-ff": 24, "epochs": 1})");
  shop.train("run", {{"--config", recipe}, {"--d-ff", "-"}, {"--layers", "-"}});
  const nn::TransformerConfig config = seq2seq::load_model(shop / "run").transformer.config();
  CHECK(config.d_model == 8);
  CHECK(config.d_ff == 24);
  CHECK(config.encoder_layers == 2);
  CHECK(shop.checkpoints("run").back() == "step-000010");
  CHECK_REFUSED(shop.attempt("bad", {{"--config", shop.write("bad.json", R"({"rate": 1})")}}), 1,
                "bad.json: \"rate\" is not a setting");
}

TEST_CASE("the experiments' flags reach the saved model") {
  const Workshop shop;
  shop.train("run", {{"--no-attention-scaling", ""},
                     {"--no-residuals", ""},
                     {"--no-causal-mask", ""},
                     {"--positions", "learned"},
                     {"--max-positions", "20"},
                     {"--norm", "post"}});
  const nn::TransformerConfig config = seq2seq::load_model(shop / "run").transformer.config();
  CHECK_FALSE(config.scale_attention);
  CHECK_FALSE(config.residuals);
  CHECK_FALSE(config.causal_mask);
  CHECK(config.positions == nn::Positions::learned);
  CHECK(config.max_positions == 20);
  CHECK(config.norm == nn::Norm::post);
  shop.train("none", {{"--positions", "none"}});
  CHECK(seq2seq::load_model(shop / "none").transformer.config().positions == nn::Positions::none);
}

TEST_CASE(
    "a given tokenizer is the model's, and a vocabulary too small for the alphabet is a warning") {
  const Workshop shop;
  CHECK_CONTAINS(shop.train("first", {{"--vocab-size", "100"}}), "more than --vocab-size 100");
  shop.train("second", {{"--vocab-size", "-"}, {"--tokenizer", shop / "first/tokenizer.json"}});
  CHECK(bytes_of(shop / "second/tokenizer.json") == bytes_of(shop / "first/tokenizer.json"));
}

TEST_CASE("old checkpoints are pruned, and --average makes the model from the last ones") {
  const Workshop shop;
  shop.train("run", {{"--save-every", "1"}, {"--keep", "2"}, {"--average", "3"}});
  REQUIRE(shop.checkpoints("run") == Names{"step-000008", "step-000009", "step-000010"});
  Arguments average{"average", "--out", shop / "mean"};
  for (const std::string& name : shop.checkpoints("run")) {
    average.push_back(shop / "run/checkpoints" / name);
  }
  REQUIRE(run_heed(average).status == 0);
  CHECK(shop.same_weights("run", "mean"));
  CHECK_FALSE(shop.same_weights("run", "run/checkpoints/step-000010"));
  CHECK_CONTAINS(shop.train("few", {{"--average", "50"}}),
                 "--average is 50, but the run saves only");
}

TEST_CASE("the number of threads changes no weight") {
  const Workshop shop;
  const Flags wide{{"--d-model", "64"},    {"--d-ff", "256"},        {"--batch-tokens", "600"},
                   {"--clip-norm", "0.1"}, {"--bpe-dropout", "0.1"}, {"--steps", "3"}};
  shop.train("one", wide);
  for (const char* count : {"3", "16", "64"}) {
    shop.train(count, wide + Flags{{"--threads", count}});
    CHECK(shop.same_weights("one", count));
  }
}

TEST_CASE("a pair past the token limit is skipped by line, and data with no other is refused") {
  const Workshop shop;
  const std::string at_limit = repeated("7 ", 1024) + "\tx\n";
  const std::string too_long = "x\t" + repeated("7 ", 1025) + "\n";
  const Flags flags{{"--pairs", shop.write("long.tsv", "a\tb\n" + too_long + at_limit)},
                    {"--steps", "1"}};
  CHECK_REFUSED(shop.attempt("run", flags), 1, "or give --skip-long");
  const std::string said = shop.train("run", flags + Flags{{"--skip-long", ""}});
  CHECK_CONTAINS(said, "skipped 1, more than 1024 tokens: line 2");
  CHECK_CONTAINS(said, "(longest 1024)");
  CHECK_REFUSED(shop.attempt("none", {{"--pairs", shop.write("all.tsv", too_long)}}), 1,
                "has more than 1024 tokens");
}

TEST_CASE("a model too large for the memory is refused before it is built") {
  const Workshop shop;
  CHECK_REFUSED(shop.attempt("run", {{"--d-model", "1000000"}}), 1, "choose a smaller --preset");
  CHECK_FALSE(exists(shop / "run"));
}

TEST_CASE("under a memory limit, the error names the part that is too large" *
          doctest::test_suite("native") * limits_memory()) {
  const Workshop shop;
  const RunOptions limited{.memory_limit = 400'000'000};
  CHECK_REFUSED(shop.attempt("run", {{"--d-model", "2048"}}, limited), 1, "of memory, but only");
  const Flags toy{{"--pairs", "-"}, {"--task", "copy"}, {"--d-model", "64"}, {"--steps", "1"}};
  CHECK_REFUSED(shop.attempt("run", toy + Flags{{"--batch-tokens", "1000000"}}, limited), 1,
                "lower --batch-tokens");
  CHECK(shop.attempt("run", toy, limited).status == 0);

  // This text fits, but without merges each of its bytes becomes an id of four bytes.
  const std::string side = repeated("abcdefghi ", 50) + "end";
  const std::string corpus = shop.write("many.tsv", repeated(side + "\t" + side + "\n", 20'000));
  const RunOptions tight{.memory_limit = 80'000'000};
  CHECK_REFUSED(shop.attempt("many", {{"--pairs", corpus}, {"--vocab-size", "1"}}, tight), 1,
                "tokenising the corpus " + corpus);
  std::filesystem::resize_file(corpus, 200'000'000);
  CHECK_REFUSED(shop.attempt("many", {{"--pairs", corpus}}, tight), 1, "just to hold its text");
}

TEST_CASE("bad data is refused before any training, and leaves no folder behind") {
  const Workshop shop;
  const Flags aligned{{"--pairs", "-"},
                      {"--source", shop.write("a.txt", "a\nb\n")},
                      {"--target", shop.write("b.txt", "x\n")}};
  CHECK_REFUSED(shop.attempt("run", aligned), 1, "2 lines");
  CHECK_REFUSED(shop.attempt("run", {{"--pairs", shop / "missing.tsv"}}), 1, "missing.tsv");
  CHECK_REFUSED(shop.attempt("run", {{"--valid-pairs", shop.write("v.tsv", "a\tb\nc\t\xff\n")}}), 1,
                "line 2");
  CHECK_FALSE(exists(shop / "run"));
}

TEST_CASE("flags that are missing, out of range or at odds are bad usage") {
  const Workshop shop;
  const auto check = [&](const Flags& flags, const std::string& part) {
    CHECK_REFUSED(shop.attempt("run", flags), 2, part);
  };
  check({{"--out", "-"}}, "--out is required");
  check({{"--pairs", "-"}}, "give the data");
  check({{"--task", "copy"}}, "--task and --pairs cannot be given together");
  check({{"--pairs", "-"}, {"--source", "a"}}, "--source and --target must be given together");
  check({{"--tokenizer", "t.json"}}, "--tokenizer and --vocab-size cannot");
  check({{"--pairs", "-"}, {"--task", "copy"}, {"--columns", "2,1"}}, "--columns needs --pairs");
  check({{"--heads", "3"}}, "3 does not divide 8");
  check({{"--dropout", "1"}}, "--dropout must be from 0 to 0.99");
  check({{"--steps", "0"}}, "must be above 0");
  check({{"--preset", "huge"}}, "toy, tiny, small, base");
}

TEST_CASE("--init takes a model's shape, tokenizer and weights, and refuses another shape") {
  const Workshop shop;
  shop.train("source", {{"--norm", "post"}});
  const std::string pairs = shop.write("new.tsv", "other words\tandere Wörter\n");
  const auto tune = [&](const std::string& out, const Arguments& more) {
    Arguments words{"train",   "--init", shop / "source", "--pairs", pairs,
                    "--steps", "2",      "--out",         shop / out};
    words.insert(words.end(), more.begin(), more.end());
    return run_heed(words);
  };
  CHECK_REFUSED(tune("still", {"--lr", "0", "--d-model", "8"}), 0, "Starting from the weights of");
  CHECK(shop.same_weights("still", "source"));
  for (const char* file : {"config.json", "tokenizer.json"}) {
    CHECK(bytes_of(shop / "still" / file) == bytes_of(shop / "source" / file));
  }
  CHECK(tune("moved", {"--dropout", "0"}).status == 0);
  CHECK_FALSE(shop.same_weights("moved", "source"));
  CHECK_REFUSED(tune("bad", {"--d-model", "16"}), 2, "--d-model cannot change the model of --init");
  CHECK_REFUSED(tune("bad", {"--tokenizer", "t.json"}), 2,
                "--tokenizer cannot be given with --init");
  CHECK_REFUSED(tune("source", {"--resume"}), 2, "would write to the folder of --init");
  CHECK_REFUSED(shop.attempt("bad", {{"--init", shop / "typo"}}), 1,
                "cannot open the model folder");
}

TEST_CASE("--plain follows the fused run, and --keep-best names the step that it chose") {
  const Workshop shop;
  shop.train("fused");
  shop.train("plain", {{"--plain", ""}});
  CHECK(training::read_log(shop / "plain").back().loss ==
        Approx(training::read_log(shop / "fused").back().loss).epsilon(1e-3));
  CHECK_FALSE(shop.same_weights("plain", "fused"));  // they round differently

  const std::string said = shop.train("best", overfitting(shop) + Flags{{"--keep-best", ""}});
  const Index best =
      std::ranges::min(training::read_log(shop / "best"), {}, &training::LogRow::valid_loss).step;
  CHECK(best < 60);
  CHECK_CONTAINS(said, fmt::format("from step {}, which validated best", best));
  CHECK(shop.same_weights("best", fmt::format("best/checkpoints/step-{:06}", best)));
  CHECK_REFUSED(shop.attempt("none", {{"--keep-best", ""}, {"--valid-size", "0"}}), 1,
                "--keep-best needs validation");
}

TEST_CASE("compare shows the settings that differ, the results and the curves") {
  const Workshop shop;
  shop.train("a");
  shop.train("b<", {{"--optimizer", "muon"}});
  const auto compare = [&](const Arguments& words) {
    return run_heed(words, {.folder = shop.path()});
  };
  const Outcome outcome = compare({"compare", "a", "b<", "--out", "both.svg"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.err.empty());
  CHECK(std::regex_search(outcome.out,
                          std::regex("^ +a +b<\n--optimizer +adam +muon\n\nsteps +10 +10\n")));
  CHECK(std::regex_search(
      outcome.out, std::regex(fmt::format("\nvalid loss +{:.4f} +{:.4f}\n",
                                          *training::read_log(shop / "a").back().valid_loss,
                                          *training::read_log(shop / "b<").back().valid_loss))));
  CHECK_CONTAINS(outcome.out, "valid bleu");
  CHECK_CONTAINS(bytes_of(shop / "both.svg"), ">b&lt;<");

  // A run of heed 1.0 has no BLEU, and this one has no log at all.
  shop.train("new", {{"--valid-size", "0"}});
  std::filesystem::remove(shop / "new/log.jsonl");
  const char* const stored = HEED_TEST_DATA "/stored-run";
  const Outcome mixed = compare({"compare", "a", stored, "new", "--out", "both.svg"});
  CHECK_REFUSED(mixed, 0, "these runs differ in their data");
  CHECK_CONTAINS(mixed.out, "0 of 10");
  CHECK_FALSE(mentions(mixed.out, "--optimizer"));
  CHECK(compare({"compare", "new", "--out", "empty.svg"}).status == 0);
  CHECK_REFUSED(compare({"compare", "a", "typo"}), 1, "typo has no run.json");
  CHECK_REFUSED(compare({"compare", "a", "--out", "pairs.tsv"}), 1, "pairs.tsv");
}
