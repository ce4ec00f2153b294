// Runs the real heed program, as a user's shell would.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "tests/support.hpp"

namespace heed::testing {

/// The words after "heed". Paths convert to these.
using Arguments = std::vector<std::string>;

struct RunOptions {
  std::string input = {};  ///< standard input, from a file, for run_heed
  std::map<std::string, std::string> environment = {};  ///< on top of the test's own
  std::filesystem::path folder = {};                    ///< the working directory
  std::filesystem::path output = {};                    ///< a file for standard output
  bool terminal = false;  ///< all three streams are one terminal, 100 columns wide, read as `out`
  long memory_limit = 0;  ///< bytes of address space, as by `ulimit -v`; see limits_memory()
  long file_size_limit = 0;  ///< bytes, as by `ulimit -f`: a disk that fills up
};

/// Marks a test that uses memory_limit, which only Linux enforces. Mark it as "native" too.
inline doctest::skip limits_memory() {
#ifdef __linux__
  return {false};
#else
  return {true};
#endif
}

/// What runs a program built for another processor, such as qemu-aarch64. Normally empty.
inline constexpr std::string_view emulator = HEED_EMULATOR;

struct Outcome {
  int status = 0;  ///< the exit status, or 128 + the signal that ended it
  std::string out;
  std::string err;
};

/// The program while it runs, with a pipe to its standard input. A wait that lasts five minutes
/// throws, and a program still running at the end of a test is killed.
class Process {
 public:
  explicit Process(const Arguments& arguments, const RunOptions& options = {})
      : Process(arguments, options, false) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void write(std::string_view text);
  /// Waits for the next line of standard output, and returns it without its line break.
  std::string read_line();
  /// Waits until standard output or standard error holds `text`. False if the program ends first.
  bool wait_for(std::string_view text);
  /// The same for any condition, such as that a file exists.
  bool wait_until(const std::function<bool()>& condition);
  void signal(int number) const;
  /// Stops reading standard output, as `head` does.
  void close_output();
  /// Ends standard input, and waits for the program to exit.
  Outcome finish();

 private:
  friend Outcome run_heed(const Arguments& arguments, const RunOptions& options);
  Process(const Arguments& arguments, const RunOptions& options, bool input_from_file);

  void collect();

  TempFolder scratch_;
  pid_t id_ = -1;
  int input_ = -1;
  int output_ = -1;
  int errors_ = -1;
  bool terminal_;
  Outcome outcome_;
  std::size_t next_line_ = 0;
};

/// Runs the program to its end.
Outcome run_heed(const Arguments& arguments, const RunOptions& options = {});

/// The lines of a text, without their line breaks.
std::vector<std::string> lines_of(std::string_view text);

/// The commands that `heed --help` lists, each as its words.
std::vector<Arguments> listed_commands();

}  // namespace heed::testing

/// Checks that `text` holds `part`, and shows the text if it does not.
#define CHECK_CONTAINS(text, part)                               \
  do {                                                           \
    const std::string& text_ = std::string(text);                \
    CHECK_MESSAGE(text_.find(part) != std::string::npos, text_); \
  } while (false)

/// Checks that a run ended with this status, and with a message that holds `part`.
#define CHECK_REFUSED(outcome, expected_status, part)                  \
  do {                                                                 \
    const heed::testing::Outcome& outcome_ = (outcome);                \
    CHECK_MESSAGE(outcome_.status == (expected_status), outcome_.err); \
    CHECK_CONTAINS(outcome_.err, part);                                \
  } while (false)
