#include "cli/command_line.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <type_traits>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tensor/threads.hpp"

namespace heed::cli {

namespace fs = std::filesystem;

Flag& Flag::required() {
  required_ = true;
  return *this;
}

Flag& Flag::between(double least, double most) {
  least_ = least;
  most_ = most;
  return *this;
}

Flag& Flag::one_of(std::vector<std::string> choices) {
  choices_ = std::move(choices);
  return placeholder(fmt::format("{}", fmt::join(choices_, "|")));
}

Flag& Flag::placeholder(std::string text) {
  placeholder_ = std::move(text);
  return *this;
}

Flag& Flag::hide_default() {
  show_default_ = false;
  return *this;
}

Flag& Flag::needs(std::string other) {
  needs_.push_back(std::move(other));
  return *this;
}

Flag& Flag::excludes(std::string other) {
  excludes_.push_back(std::move(other));
  return *this;
}

namespace {

// CLI11 would take a sentence such as "[a, b]" for a list. It passes over one that starts with a
// zero byte, which no real argument can hold.
std::string shield(const std::string& word) {
  return word.starts_with('[') || word.starts_with('{') ? '\0' + word : word;
}
std::string unshield(const std::string& word) {
  return word.substr(word.starts_with('\0') ? 1 : 0);
}

}  // namespace

/// Turns a flag's words into its value. CLI11's own conversions would read 010 as 8, -1 as a huge
/// unsigned number, and "nan" as a number.
struct FlagParser {
  const Flag& flag;

  [[noreturn]] void refuse(std::string_view wanted, const std::string& word) const {
    throw UsageError(fmt::format("{} must be {}, but is '{}'", flag.name_, wanted, word));
  }

  void check_range(double value, const std::string& word) const {
    if (value >= flag.least_ && value <= flag.most_) return;
    refuse(std::isinf(flag.most_) ? fmt::format("at least {}", flag.least_)
                                  : fmt::format("from {} to {}", flag.least_, flag.most_),
           word);
  }

  template <class Whole>
  void read(const std::string& word, Whole& value) const {
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc::result_out_of_range) {
      check_range(std::strtod(word.c_str(), nullptr), word);
      refuse(fmt::format("at most {}", std::numeric_limits<Whole>::max()), word);
    }
    if (error != std::errc() || *end != '\0') {
      refuse(std::is_signed_v<Whole> ? "a whole number" : "a whole number, 0 or more", word);
    }
    check_range(value, word);
  }
  void read(const std::string& word, double& value) const {
    char* end = nullptr;
    value = std::strtod(word.c_str(), &end);
    if (word.empty() || *end != '\0' || !std::isfinite(value)) refuse("a number", word);
    check_range(value, word);
  }
  void read(const std::string& word, std::string& value) const {
    if (!flag.choices_.empty() && std::ranges::count(flag.choices_, word) == 0) {
      refuse(fmt::format("one of {}", fmt::join(flag.choices_, ", ")), word);
    }
    value = word;
  }
  void read(const std::string& word, fs::path& value) const {
    if (word.empty()) refuse("a path", word);
    value = word;
  }
  template <class Value>
  void read(const std::string& word, std::optional<Value>& value) const {
    read(word, value.emplace());
  }
  template <class Value>
  void read(const std::string& word, std::vector<Value>& values) const {
    read(word, values.emplace_back());
  }

  bool positional() const { return !flag.name_.starts_with('-'); }

  /// An option whose words go to `target`. `Value` is the type of one of them.
  template <class Value, class Target>
  CLI::Option* option(CLI::App& app, Target* target, const std::string& first_value = "") const {
    const auto store = [*this, target](const CLI::results_t& words) {
      for (const std::string& word : words) read(unshield(word), *target);
      return true;
    };
    const char* kind = std::is_integral_v<Value>         ? "N"
                       : std::is_floating_point_v<Value> ? "X"
                       : std::is_same_v<Value, fs::path> ? "FILE"
                                                         : "TEXT";
    std::string help = flag.help_;
    if (flag.show_default_ && !flag.required_ && !positional() && !first_value.empty()) {
      help += fmt::format(" (default: {})", first_value);
    }
    return app.add_option(flag.name_, CLI::callback_t(store), help)
        ->type_name(positional()                ? ""
                    : flag.placeholder_.empty() ? kind
                                                : flag.placeholder_)
        ->required(flag.required_ || positional());
  }

  CLI::Option* declare(CLI::App& app, bool* target) const {
    return app.add_flag_callback(flag.name_, [target] { *target = true; }, flag.help_);
  }
  CLI::Option* declare(CLI::App& app, fs::path* target) const {
    return option<fs::path>(app, target, target->string());
  }
  template <class Value>
  CLI::Option* declare(CLI::App& app, Value* target) const {
    return option<Value>(app, target, fmt::format("{}", *target));
  }
  template <class Value>
  CLI::Option* declare(CLI::App& app, std::optional<Value>* target) const {
    return option<Value>(app, target)->required(flag.required_);
  }
  template <class Value>
  CLI::Option* declare(CLI::App& app, std::vector<Value>* target) const {
    return option<Value>(app, target)->expected(1, -1)->allow_extra_args();
  }
};

namespace {

/// CLI11's help, without its notes on which flags need or exclude which.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value = option->get_type_name();
    return value.empty() ? "" : " " + value;
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    const bool note = option->get_required() && option->nonpositional();
    return option->get_description() + (note ? " (required)" : "");
  }
};

}  // namespace

CommandLine::CommandLine(std::string command, std::string summary, std::vector<std::string> words)
    : command_(std::move(command)),
      description_(std::move(summary) + ".\n"),
      words_(std::move(words)) {}

void CommandLine::describe(const std::string& text) { description_ += "\n" + text + "\n"; }
void CommandLine::example(std::string text) { examples_.push_back(std::move(text)); }
void CommandLine::section(std::string heading) { section_ = std::move(heading); }

Flag& CommandLine::add(std::string name, Flag::Target target, std::string help) {
  return flags_.emplace_back(std::move(name), target, std::move(help), section_);
}

void CommandLine::add_threads() {
  add("--threads", &threads_, "How many threads to use; it changes no result (default: all)")
      .between(1, 1024);
}

void CommandLine::parse() {
  CLI::App app(description_, command_);
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->label("Positionals", "Arguments");
  app.set_help_flag("-h,--help", "Show this help");
  app.footer(fmt::format("Example{}:\n  {}", examples_.size() > 1 ? "s" : "",
                         fmt::join(examples_, "\n  ")));
  for (const Flag& flag : flags_) {
    std::visit([&](auto* target) { return FlagParser{flag}.declare(app, target); }, flag.target_)
        ->group(flag.section_);
  }
  for (const Flag& flag : flags_) {
    for (const std::string& other : flag.needs_) app.get_option(flag.name_)->needs(other);
    for (const std::string& other : flag.excludes_) app.get_option(flag.name_)->excludes(other);
  }
  std::vector<std::string> reversed(words_.size());  // as CLI11 wants them
  std::ranges::transform(words_, reversed.rbegin(), shield);
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    throw HelpRequest(app.help());
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining();  // a misspelt flag explains the most
    const auto first = std::ranges::find_if(unknown, [](const auto& word) { return word != "--"; });
    throw UsageError(first == unknown.end()
                         ? error.what()
                         : fmt::format("'{}' was not expected", unshield(*first)));
  }
  for (const Flag& flag : flags_) {
    if (app.count(flag.name_) > 0) given_.insert(flag.name_);
  }
  if (threads_) set_num_threads(*threads_);
}

}  // namespace heed::cli
