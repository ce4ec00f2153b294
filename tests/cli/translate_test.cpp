// heed translate and heed score.
#include <cmath>
#include <sstream>

#include "tests/cli/program.hpp"
#include "tests/seq2seq/models.hpp"

using namespace heed;
using namespace heed::testing;
using doctest::Approx;

namespace {

Outcome translate(const std::string& input, Arguments flags = {}) {
  flags.insert(flags.begin(), {"translate", reverse_model});
  return run_heed(flags, {.input = input});
}

Outcome score(const std::string& sources, const std::string& targets) {
  const TempFolder folder;
  return run_heed({"score", reverse_model, "--source", folder.write("sources", sources), "--target",
                   folder.write("targets", targets)});
}

std::string sevens(int count) { return fmt::format("{}", fmt::join(std::vector(count, 7), " ")); }

}  // namespace

TEST_CASE("with --weights the scores move a little, but not with the batch size") {
  const std::string input = "1 2 3 4\n9 8 0 5 6\n7 1\n";
  for (const char* format : {"bfloat16", "int8"}) {
    CHECK(translate(input, {"--weights", format}).out == "4 3 2 1\n6 5 0 8 9\n1 7\n");
    const std::string scores = translate(input, {"--weights", format, "--n-best", "2"}).out;
    CHECK(scores != translate(input, {"--n-best", "2"}).out);
    CHECK(scores ==
          translate(input, {"--weights", format, "--n-best", "2", "--batch-size", "1"}).out);
  }
}

TEST_CASE("translate gives a line for each line, an empty one for an empty one") {
  const Outcome outcome = translate("1 2 3 4\n\n9 8 0 5 6\n");
  CHECK(outcome.out == "4 3 2 1\n\n6 5 0 8 9\n");
  CHECK(outcome.err.empty());
  CHECK(outcome.status == 0);
  CHECK(translate("").out.empty());
}

TEST_CASE("translate reads text as other programs save it") {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : std::string("1 2 3 4\r\n5 6 7 8\r\n")) utf16 += {letter, '\0'};
  for (const std::string& input : {std::string("\xEF\xBB\xBF"
                                               "1 2 3 4\r\n5 6 7 8\r\n"),
                                   std::string(" 1 2 3 4 \t\n5 6 7 8"), utf16}) {
    CHECK(translate(input).out == "4 3 2 1\n8 7 6 5\n");
  }
  CHECK_REFUSED(translate(std::string("\x1F\x8B\x08\0\0\0\0\0", 8)), 1, "gzip");
}

TEST_CASE("a refused line gives an empty line and a message, and the others are translated") {
  const std::string input =
      fmt::format("1 2 3 4\ncaf\xE9\n{}\n{}\n5 6 7 8\n", sevens(1025), std::string(2'000'000, 'x'));
  for (const char* batch_size : {"1", "32"}) {
    const Outcome outcome = translate(input, {"--batch-size", batch_size});
    CHECK(outcome.out == "4 3 2 1\n\n\n\n8 7 6 5\n");
    CHECK(outcome.status == 1);
    const std::vector<std::string> messages = lines_of(outcome.err);
    REQUIRE(messages.size() == 3);
    CHECK_CONTAINS(messages[0], "standard input, line 2");
    CHECK_CONTAINS(messages[0], "UTF-8");
    CHECK_CONTAINS(messages[1], "line 3: the sentence has 1025 tokens, but the limit is 1024");
    CHECK_CONTAINS(messages[2], "line 4");
  }
}

TEST_CASE("translate answers each line before the next has come, on a pipe and at a terminal") {
  for (const bool terminal : {false, true}) {
    Process heed({"translate", reverse_model}, {.terminal = terminal});
    if (terminal) CHECK_CONTAINS(heed.read_line(), "Ctrl-D");
    heed.write("1 2 3 4\n5 6");  // half a line must not hold the answer back
    CHECK(heed.read_line() == "4 3 2 1");
    heed.write(" 7 8\n");
    CHECK(heed.read_line() == "8 7 6 5");
    CHECK(heed.finish().status == 0);
  }
}

TEST_CASE("lines keep their order and their results across windows, batch sizes and threads") {
  std::string input;
  for (int i = 0; i < 80; ++i) {
    input += fmt::format("{}\n", fmt::join(std::to_string(i * i * i * 7919LL), " "));
  }
  const Outcome alone = translate(input, {"--n-best", "2", "--batch-size", "1", "--threads", "1"});
  CHECK(lines_of(alone.out).size() == 80);
  CHECK(translate(input, {"--n-best", "2"}).out == alone.out);
  CHECK(translate(input, {"--n-best=2", "--batch-size=2", "--threads=2"}).out == alone.out);
}

TEST_CASE("--n-best keeps to a line for each line, with scores that heed score confirms") {
  const auto lines = lines_of(translate("1 2 3 4\n\n", {"--n-best", "3", "--alpha", "0"}).out);
  REQUIRE(lines.size() == 2);
  CHECK(lines[1].empty());
  std::vector<std::string> fields;
  std::istringstream stream(lines[0]);
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);
  REQUIRE(fields.size() == 6);
  CHECK(fields[0] == "4 3 2 1");
  CHECK(std::stod(fields[1]) > std::stod(fields[3]));
  CHECK(std::stod(fields[3]) >= std::stod(fields[5]));
  CHECK(std::stod(score("1 2 3 4", "4 3 2 1").out) == Approx(std::stod(fields[1])).epsilon(1e-4));
}

TEST_CASE("under ulimit -v, a model or a beam too large is refused, and what fits still runs" *
          doctest::test_suite("native") * limits_memory()) {
  const RunOptions limited = {.input = "1 2 3 4\n" + sevens(1000) + "\n5 6 7 8\n",
                              .memory_limit = 300'000'000};
  const Outcome wide =
      run_heed({"translate", reverse_model, "--beam", "1000", "--threads", "2"}, limited);
  CHECK_REFUSED(wide, 1, "line 2: a beam of 1000 on 1000 tokens needs about");
  CHECK(wide.out == "4 3 2 1\n\n8 7 6 5\n");

  const TempFolder folder;
  seq2seq::save_model(folder.path(), untrained_model());
  edit_file(folder / "config.json", "\"d_ff\": 12", "\"d_ff\": 2000000");  // 102 million numbers
  CHECK_REFUSED(run_heed({"translate", folder.path()}, limited), 1, "needs about 408 MB of memory");
}

TEST_CASE("--max-length cuts outputs off, with one warning, and lets long ones through") {
  const Outcome cut = translate("1 2\n1 2 3 4\n5 6 7 8\n", {"--max-length", "3", "--beam", "1"});
  CHECK(cut.out == "2 1\n4 3 2\n8 7 6\n");
  CHECK_REFUSED(cut, 0, "warning: standard input, line 2: the output was cut off after 3 tokens");
  CHECK(lines_of(cut.err).size() == 1);
  CHECK(translate("1 2 3 4\n", {"--max-length", "5"}).err.empty());
}

TEST_CASE("a target far longer than its source comes out whole with --max-length") {
  const TempFolder folder;
  const std::string target = "a b c d e f g h i j k l m n o p";
  const std::string pair = "z\t" + target + "\n";
  const Outcome trained = run_heed({"train",
                                    "--pairs",
                                    folder.write("pairs", pair + pair),
                                    "--preset",
                                    "toy",
                                    "--d-model",
                                    "16",
                                    "--d-ff",
                                    "32",
                                    "--heads",
                                    "2",
                                    "--layers",
                                    "1",
                                    "--steps",
                                    "150",
                                    "--warmup",
                                    "10",
                                    "--lr",
                                    "0.01",
                                    "--save-every",
                                    "150",
                                    "--average",
                                    "1",
                                    "--valid-size",
                                    "0",
                                    "--threads",
                                    "1",
                                    "--out",
                                    folder / "model"});
  REQUIRE_MESSAGE(trained.status == 0, trained.err);
  const Outcome by_default = run_heed({"translate", folder / "model"}, {.input = "z\n"});
  CHECK(by_default.out == target + "\n");
  CHECK(by_default.err.empty());
  REQUIRE(run_heed({"average", folder / "model", "--out", folder / "copy"}).status == 0);
  CHECK(run_heed({"translate", folder / "copy"}, {.input = "z\n"}).out == target + "\n");
  CHECK(bytes_of(folder / "model/config.json").find("longest") == std::string::npos);

  folder.write("model/lengths.json", R"({"longest_target": 99999})");
  CHECK_REFUSED(run_heed({"translate", folder / "model"}), 1, "must be at most 1025");
  std::filesystem::remove(folder / "model/lengths.json");  // as in a model of release 1.0.0
  const Outcome cut = run_heed({"translate", folder / "model"}, {.input = "z\n"});
  CHECK(cut.out == "a b c d e f g h i j k l\n");  // 2 × 1 + 10 tokens
  CHECK_REFUSED(cut, 0, "cut off after 12 tokens; raise --max-length");
  const Outcome whole =
      run_heed({"translate", folder / "model", "--max-length", "30"}, {.input = "z\n"});
  CHECK(whole.out == target + "\n");
  CHECK(whole.err.empty());
}

TEST_CASE("a model that has run out of learned positions is not sent to --max-length") {
  const TempFolder folder;
  nn::TransformerConfig config = small_config;
  config.positions = nn::Positions::learned;
  config.max_positions = 2;
  seq2seq::save_model(folder.path(), untrained_model(config));
  CHECK_REFUSED(run_heed({"translate", folder.path(), "--n-best", "5", "--max-length", "9"},
                         {.input = "a\n"}),
                0, "after 2 tokens; the model has learned no more positions");
}

TEST_CASE("translate, score and explain warn once of characters that training never saw") {
  const Outcome outcome = translate("1 2\n1\u00A02\n1 x\n");
  CHECK_REFUSED(outcome, 0, "line 2: training never saw a no-break space (U+00A0)");
  CHECK(outcome.err.find("never saw") == outcome.err.rfind("never saw"));
  CHECK(lines_of(outcome.out).size() == 3);
  CHECK_REFUSED(score("1\n2\n", "1\né\n"), 0, "targets, line 2: training never saw");

  const TempFolder folder;
  const Outcome page = run_heed(
      {"explain", reverse_model, "1 2 3", "x", "--max-length", "2", "--out", folder / "a.html"});
  CHECK_REFUSED(page, 0, "sentence 1: the output was cut off after 2 tokens");
  CHECK_CONTAINS(page.err, "sentence 2: training never saw");
}

TEST_CASE("translate and score read the encoding that --encoding names") {
  const std::string water = "1 \xCB\xAE\xBA\xDC\xC8\xC8\n";  // 水很热, which starts with U+6C34
  CHECK_REFUSED(translate(water), 1, "--encoding");
  CHECK_REFUSED(translate(water, {"--encoding", "GB18030"}), 0, "U+6C34");
  CHECK_REFUSED(translate("1\n", {"--encoding", "no-such"}), 1, "no-such");
  const TempFolder folder;
  const std::string file = folder.write("text", water);
  CHECK_REFUSED(run_heed({"score", reverse_model, "--source", file, "--target", file, "--encoding",
                          "GB18030"}),
                0, "U+6C34");
}

TEST_CASE("score gives a number for each pair, the empty ones too") {
  const Outcome outcome = score("1 2 3 4\n1 2 3 4\n\n1 2 3 4\n", "4 3 2 1\n1 2 3 4\n5\n\n");
  CHECK(outcome.status == 0);
  const std::vector<std::string> lines = lines_of(outcome.out);
  REQUIRE(lines.size() == 4);
  CHECK(std::stod(lines[0]) > std::log(0.5));
  CHECK(std::stod(lines[1]) < std::log(0.001));
  CHECK(std::stod(lines[2]) < 0);
  CHECK(std::stod(lines[3]) < std::log(0.01));
}

TEST_CASE("score refuses bad files before it writes anything") {
  CHECK_REFUSED(score("1\n2\n", "1\n"), 1, "sources has 2 lines");
  const Outcome outcome = score("1\n2\n", "1\n" + sevens(1025));
  CHECK_REFUSED(outcome, 1, "targets, line 2: the sentence has 1025 tokens");
  CHECK(outcome.out.empty());
}
