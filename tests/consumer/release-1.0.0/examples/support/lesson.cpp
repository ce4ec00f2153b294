#include "examples/support/lesson.hpp"

#include <cstdio>
#include <cstdlib>

#include "tensor/error.hpp"
#include "viz/figure.hpp"
#include "viz/text.hpp"

namespace {

/// Returns false if the input has ended.
bool wait_for_enter() {
  std::fflush(stdout);
  int key = std::getchar();
  while (key != '\n' && key != EOF) key = std::getchar();
  return key != EOF;
}

}  // namespace

Lesson::Lesson(int argc, char** argv, std::string_view usage) : figures_(HEED_FIGURES) {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // so that a crash loses no line
  const std::string help =
      fmt::format("Options: [--step] [--figures FOLDER]{}{}\n", usage.empty() ? "" : " ", usage);
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--step") {
      step_ = true;
    } else if (words[i] == "--figures" && i + 1 < words.size()) {
      figures_ = words[++i];
    } else if (words[i] == "--help" || words[i] == "-h") {
      fmt::print("{}", help);
      std::exit(0);
    } else if (usage.empty() || words[i] == "--figures") {
      fmt::print(stderr, "Cannot use '{}' here. {}", heed::viz::printable(words[i]), help);
      std::exit(2);
    } else {
      arguments_.push_back(words[i]);
    }
  }
}

void Lesson::stage(std::string_view title, std::string_view look_at) {
  ++stages_;
  fmt::print("{}== {}. {}\n", stages_ > 1 ? "\n" : "", stages_, title);
  if (!step_) return;
  fmt::print("   {}\n   [Enter runs it] ", look_at);
  step_ = wait_for_enter();
  fmt::print("\n");
}

void Lesson::claim(bool holds, std::string_view statement) {
  ++claims_;
  if (!holds) ++failures_;
  fmt::print("{} {}\n", holds ? "✓" : "✗ NOT SO IN THIS RUN:", statement);
}

void Lesson::expect_error(const std::function<void()>& attempt) {
  try {
    attempt();
    claim(false, "the library refuses this");
  } catch (const heed::Error& error) {
    fmt::print("error: {}\n", error.what());
  }
}

void Lesson::figure(std::string_view name, std::string_view picture) const {
  const std::string file = fmt::format("{}/{}.svg", figures_, name);
  try {
    heed::viz::save(file, picture);
  } catch (const heed::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    std::exit(1);
  }
  fmt::print("Figure: {}\n", heed::viz::printable(file));
}

int Lesson::finish() const {
  fmt::print("\n== {} of {} claims held\n", claims_ - failures_, claims_);
  return failures_ == 0 ? 0 : 1;
}
