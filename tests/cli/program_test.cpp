// What all commands share: help, usage errors, and failures outside the program.
#include "tests/cli/program.hpp"

#include <csignal>

#include "tensor/processor.hpp"
#include "tests/seq2seq/models.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("every command has help with an example, and is in docs/commands.md") {
  const std::string manual = bytes_of(HEED_TEST_DATA "/../../docs/commands.md");
  const std::vector<Arguments> commands = listed_commands();
  CHECK(commands.size() >= 7);
  for (Arguments words : commands) {
    const std::string name = fmt::format("heed {}", fmt::join(words, " "));
    CAPTURE(name);
    words.emplace_back("--help");
    const Outcome help = run_heed(words);
    CHECK(help.status == 0);
    CHECK(help.err.empty());
    const std::size_t examples = help.out.find("\nExample");
    REQUIRE(examples != std::string::npos);
    CHECK_CONTAINS(help.out.substr(examples), name);
    CHECK(manual.find(name) != std::string::npos);
  }
}

TEST_CASE("help can be asked for in the usual ways") {
  CHECK(run_heed({"help"}).out == run_heed({"-h"}).out);
  CHECK(run_heed({"help", "score"}).out == run_heed({"score", "-h"}).out);
  CHECK_CONTAINS(run_heed({"bpe", "--help"}).out, "bpe decode");
  CHECK_CONTAINS(run_heed({"translate", "--help"}).out, "(default: 5)");
  CHECK(run_heed({"--version"}).out.starts_with("heed 2.0.0 "));
}

TEST_CASE("--version names the kernels, and every command refuses a bad HEED_KERNELS at once") {
  CHECK_CONTAINS(run_heed({"--version"}).out, fmt::format("({} kernels)\n", kernels_in_use()));
  const RunOptions bad = {.environment = {{"HEED_KERNELS", "abacus"}}};
  CHECK_REFUSED(run_heed({"--version"}, bad), 1, "HEED_KERNELS");
  CHECK_REFUSED(run_heed({"bpe", "decode", reverse_model}, bad), 1, "HEED_KERNELS");
}

TEST_CASE("bad usage exits with 2, and says what is wrong") {
  CHECK_REFUSED(run_heed({}), 2, "Commands:");
  CHECK_REFUSED(run_heed({"bpe"}), 2, "bpe learn");
  CHECK_REFUSED(run_heed({"transalte"}), 2, "no command 'transalte'; see `heed --help`");
  CHECK_REFUSED(run_heed({"translate"}), 2, "MODEL is required; see `heed translate --help`");
  CHECK_REFUSED(run_heed({"translate", ""}), 2, "MODEL must be a path");
  CHECK_REFUSED(run_heed({"translate", "m", "extra"}), 2, "'extra' was not expected");
  CHECK_REFUSED(run_heed({"score", "m", "--sorce", "f"}), 2, "'--sorce' was not expected");
  CHECK_REFUSED(run_heed({"translate", "m", "--beam"}), 2, "--beam");
  CHECK_REFUSED(run_heed({"translate", "m", "--beam", "2", "--beam", "3"}), 2, "--beam");
  CHECK_REFUSED(run_heed({"evaluate", "f", "--tokenize", "ja"}), 2, "one of 13a, zh, char, none");
}

TEST_CASE("a flag's number is read as written, or refused") {
  const auto with = [](const std::string& flag, const std::string& value) {
    return run_heed({"translate", "model", flag, value});
  };
  for (const char* word : {"five", "2.5", "0x10", "3 "}) {
    CHECK_REFUSED(with("--beam", word), 2, "--beam must be a whole number");
  }
  for (const char* word : {"0", "-1", "1001", "99999999999999999999"}) {
    CHECK_REFUSED(with("--beam", word), 2, "--beam must be from 1 to 1000");
  }
  for (const char* word : {"nan", "inf", "0,6"}) {
    CHECK_REFUSED(with("--alpha", word), 2, "--alpha must be a number");
  }
  CHECK_REFUSED(with("--threads", "0"), 2, "--threads must be from 1 to 1024");
  CHECK_REFUSED(with("--n-best", "010"), 2, "--n-best 10 needs --beam 10");
}

TEST_CASE("an argument stays text, in brackets, and in a message") {
  CHECK_REFUSED(run_heed({"average", "[a, b]", "--out", "c"}), 1, "folder [a, b]:");
  const Outcome outcome = run_heed({"translate", "\x1b[2J\xFF"});
  CHECK(outcome.status == 1);
  CHECK(outcome.err == "heed: cannot open the model folder ␛[2J�: No such file or directory\n");
}

TEST_CASE("a write that fails is one message and status 1") {
  const TempFolder folder;
  for (const Arguments& arguments : {Arguments{"--help"}, Arguments{"translate", reverse_model}}) {
    const Outcome outcome = run_heed(
        arguments, {.input = "1 2 3 4 5\n", .output = folder / "out", .file_size_limit = 4});
    CHECK(outcome.status == 1);
    CHECK(outcome.err == "heed: cannot write to standard output: File too large\n");
  }
}

TEST_CASE("a closed pipe ends the program, though its input goes on") {
  Process heed({"translate", reverse_model});
  heed.close_output();
  heed.write("1 2 3 4\n");
  CHECK_FALSE(heed.wait_for("it never says this"));
  const Outcome outcome = heed.finish();
  CHECK(outcome.status == 1);
  CHECK(outcome.err == "heed: cannot write to standard output: Broken pipe\n");
}

TEST_CASE("Ctrl-C gives status 130, and what was finished has been written") {
  Process heed({"translate", reverse_model});
  heed.write("1 2 3 4\n");
  CHECK(heed.read_line() == "4 3 2 1");
  heed.signal(SIGINT);
  CHECK(heed.finish().status == 130);
}

TEST_CASE("running out of memory is one message and status 1" * doctest::test_suite("native") *
          limits_memory()) {
  const TempFolder folder;
  std::string lines;
  while (lines.size() < 20'000'000) lines += "a\n";  // each takes 32 bytes as a string
  const Outcome outcome = run_heed({"evaluate", folder.write("references", "a")},
                                   {.input = lines, .memory_limit = 100'000'000});
  CHECK_REFUSED(outcome, 1, "heed: out of memory");
  CHECK(lines_of(outcome.err).size() == 1);
}
