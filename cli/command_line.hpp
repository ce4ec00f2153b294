// How a command declares its flags. Each is tied to a variable, which holds the default before
// parse() and the user's value after it:
//
//   int beam = 5;
//   line.add("--beam", &beam, "How many hypotheses to keep").between(1, 1000);
//   line.parse();
//
// CLI11 does the parsing. It is slow to compile, so only command_line.cpp includes it.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <limits>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace heed::cli {

/// The command line makes no sense. The program prints the message and exits with status 2.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown by parse() in answer to --help. The program prints the text and exits with status 0.
class HelpRequest : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Flag {
 public:
  template <class... Value>
  using PointerToAny = std::variant<bool*, Value*..., std::optional<Value>*...,
                                    std::vector<std::string>*, std::vector<std::filesystem::path>*>;
  /// A bool takes no value, an optional stays empty unless given, and a vector takes many.
  using Target =
      PointerToAny<int, std::int64_t, std::uint64_t, double, std::string, std::filesystem::path>;

  Flag(std::string name, Target target, std::string help, std::string section)
      : name_(std::move(name)),
        target_(target),
        help_(std::move(help)),
        section_(std::move(section)) {}

  Flag& required();
  /// Both ends are allowed. A number must be finite in any case.
  Flag& between(double least, double most);
  Flag& at_least(double least) { return between(least, most_); }
  Flag& one_of(std::vector<std::string> choices);
  /// What stands for the value in the help, such as DIR. Otherwise it is N, X, TEXT or FILE.
  Flag& placeholder(std::string text);
  /// Leaves the variable's first value out of the help, for a default that depends on other flags.
  Flag& hide_default();
  /// Other flags that must, or must not, be given with this one.
  Flag& needs(std::string other);
  Flag& excludes(std::string other);

 private:
  friend class CommandLine;
  friend struct FlagParser;

  std::string name_;
  Target target_;
  std::string help_;
  std::string section_;
  bool required_ = false;
  bool show_default_ = true;
  double least_ = -std::numeric_limits<double>::infinity();
  double most_ = std::numeric_limits<double>::infinity();
  std::vector<std::string> choices_;
  std::string placeholder_;
  std::vector<std::string> needs_;
  std::vector<std::string> excludes_;
};

class CommandLine {
 public:
  /// `command` is "heed translate", and `words` are those that follow it.
  CommandLine(std::string command, std::string summary, std::vector<std::string> words);

  /// A paragraph for the help, below the summary.
  void describe(const std::string& text);
  /// A line for the end of the help. Every command has at least one.
  void example(std::string text);
  /// The heading under which the help lists the flags added from here on.
  void section(std::string heading);

  /// "--name" is a flag, and "NAME" a positional argument, which is required unless it is optional.
  Flag& add(std::string name, Flag::Target target, std::string help);
  /// Adds --threads, which parse() puts into effect.
  void add_threads();

  /// Fills the variables, or throws a UsageError or a HelpRequest.
  void parse();
  /// After parse(): whether the user gave this flag.
  bool given(const std::string& name) const { return given_.contains(name); }

 private:
  std::string command_;
  std::string description_;
  std::vector<std::string> words_;
  std::vector<std::string> examples_;
  std::string section_ = "Options";
  std::deque<Flag> flags_;  // a deque, so that references to them stay good
  std::optional<int> threads_;
  std::set<std::string> given_;
};

}  // namespace heed::cli
