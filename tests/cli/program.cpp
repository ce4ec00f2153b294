#include "tests/cli/program.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <sstream>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>

extern char** environ;

namespace heed::testing {
namespace {

/// The two ends of a connection: the test's and the program's.
struct Channel {
  int ours = -1;
  int theirs = -1;
};

/// The program inherits no descriptor but its three streams.
int own(int descriptor) {
  if (descriptor < 0) throw Error("cannot connect to the program: error {}", errno);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return descriptor;
}

Channel pipe_from_program() {
  std::array<int, 2> ends = {-1, -1};
  if (pipe(ends.data()) != 0) throw Error("cannot make a pipe: error {}", errno);
  return {own(ends[0]), own(ends[1])};
}

/// A terminal that neither echoes its input nor rewrites line breaks.
Channel open_terminal() {
  const int ours = own(posix_openpt(O_RDWR | O_NOCTTY));
  grantpt(ours);
  unlockpt(ours);
  const int theirs = own(open(ptsname(ours), O_RDWR | O_NOCTTY));
  termios settings{};
  tcgetattr(theirs, &settings);
  settings.c_lflag &= ~ECHO;
  settings.c_oflag &= ~OPOST;
  tcsetattr(theirs, TCSANOW, &settings);
  const winsize size = {.ws_row = 40, .ws_col = 100};
  ioctl(theirs, TIOCSWINSZ, &size);
  return {ours, theirs};
}

void disconnect(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

void set_limit(int resource, rlim_t bytes) {
  const rlimit limit = {bytes, bytes};
  if (bytes > 0) setrlimit(resource, &limit);
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace

Process::Process(const Arguments& arguments, const RunOptions& options, bool input_from_file)
    : terminal_(options.terminal) {
  std::signal(SIGPIPE, SIG_IGN);  // the program may exit before it has read everything
  Channel in;
  Channel out;
  Channel err;
  if (terminal_) {
    out = open_terminal();
    in = {own(dup(out.ours)), own(dup(out.theirs))};
    err.theirs = own(dup(out.theirs));
  } else {
    if (input_from_file) {
      in.theirs = own(open(scratch_.write("input", options.input).c_str(), O_RDONLY));
    } else {
      in = pipe_from_program();
      std::swap(in.ours, in.theirs);
    }
    if (options.output.empty()) {
      out = pipe_from_program();
    } else {
      out.theirs = own(open(options.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666));
    }
    err = pipe_from_program();
  }

  std::vector<std::string> words = arguments;
  words.insert(words.begin(), HEED_PROGRAM);
  if (!emulator.empty()) words.emplace(words.begin(), emulator);
  std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> word_pointers = c_strings(words);
  std::vector<char*> environment_pointers = c_strings(environment);
  id_ = fork();
  if (id_ == 0) {
    dup2(in.theirs, STDIN_FILENO);
    dup2(out.theirs, STDOUT_FILENO);
    dup2(err.theirs, STDERR_FILENO);
    for (const int number : {SIGPIPE, SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
    set_limit(RLIMIT_AS, options.memory_limit);
    set_limit(RLIMIT_FSIZE, options.file_size_limit);
    if (options.folder.empty() || chdir(options.folder.c_str()) == 0) {
      environ = environment_pointers.data();
      execvp(word_pointers.front(), word_pointers.data());
    }
    _exit(127);
  }
  for (int theirs : {in.theirs, out.theirs, err.theirs}) disconnect(theirs);
  input_ = in.ours;
  output_ = out.ours;
  errors_ = err.ours;
  if (id_ < 0) throw Error("cannot start the program: error {}", errno);
  if (input_ >= 0) fcntl(input_, F_SETFL, O_NONBLOCK);
  if (terminal_ && input_from_file) write(options.input);
}

Process::~Process() {
  if (id_ > 0) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  for (int descriptor : {input_, output_, errors_}) disconnect(descriptor);
}

void Process::collect() {
  std::array<pollfd, 2> streams = {{{output_, POLLIN, 0}, {errors_, POLLIN, 0}}};
  poll(streams.data(), streams.size(), 2);
  const auto take = [](const pollfd& stream, int& descriptor, std::string& text) {
    if (stream.revents == 0) return;
    std::array<char, 1 << 16> buffer{};
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count > 0) text.append(buffer.data(), count);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) disconnect(descriptor);
  };
  take(streams[0], output_, outcome_.out);
  take(streams[1], errors_, outcome_.err);
}

bool Process::wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
  while (!condition()) {
    if (output_ < 0 && errors_ < 0) return false;
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error("the program hangs, having written:\n{}\n{}", outcome_.out, outcome_.err);
    }
    collect();
  }
  return true;
}

bool Process::wait_for(std::string_view text) {
  return wait_until([&] {
    return outcome_.out.find(text) != std::string::npos ||
           outcome_.err.find(text) != std::string::npos;
  });
}

void Process::write(std::string_view text) {
  wait_until([&] {
    const ssize_t count = ::write(input_, text.data(), text.size());
    if (count > 0) text.remove_prefix(count);
    return text.empty() || (count < 0 && errno != EAGAIN);
  });
}

std::string Process::read_line() {
  const auto end = [&] { return outcome_.out.find('\n', next_line_); };
  if (!wait_until([&] { return end() != std::string::npos; })) {
    throw Error("the program ended without writing a line: {}", outcome_.err);
  }
  const std::size_t start = std::exchange(next_line_, end() + 1);
  return outcome_.out.substr(start, next_line_ - 1 - start);
}

void Process::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

void Process::close_output() { disconnect(output_); }

Outcome Process::finish() {
  if (id_ < 0) return outcome_;
  if (terminal_) write("\x04");  // Ctrl-D
  disconnect(input_);
  wait_until([] { return false; });
  int status = 0;
  waitpid(std::exchange(id_, -1), &status, 0);
  outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return outcome_;
}

Outcome run_heed(const Arguments& arguments, const RunOptions& options) {
  return Process(arguments, options, true).finish();
}

std::vector<std::string> lines_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<Arguments> listed_commands() {
  const std::vector<std::string> lines = lines_of(run_heed({"--help"}).out);
  std::vector<Arguments> commands;
  for (auto line = std::ranges::find(lines, "Commands:") + 1; !line->empty(); ++line) {
    std::istringstream name(line->substr(0, line->find("  ", 2)));
    Arguments& words = commands.emplace_back();
    for (std::string word; name >> word;) words.push_back(word);
  }
  return commands;
}

}  // namespace heed::testing
