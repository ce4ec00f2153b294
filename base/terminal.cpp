#include "base/terminal.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include <sys/ioctl.h>
#include <unistd.h>

namespace heed::base {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct StopSignal {
  int number;
  struct sigaction before{};
};

std::array<StopSignal, 3> stop_signals{{{SIGINT}, {SIGTERM}, {SIGHUP}}};
std::mutex listeners_mutex;
int listeners = 0;
std::atomic<bool> stop_received = false;  // any thread may be the one that handles a signal

}  // namespace

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("TERM") != "dumb";
}

bool has_color(std::FILE* stream) { return is_terminal(stream) && environment("NO_COLOR").empty(); }

int terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

StopSignals::StopSignals() {
  const std::lock_guard lock(listeners_mutex);
  if (listeners++ > 0) return;
  stop_received = false;
  for (auto& [number, before] : stop_signals) {
    sigaction(number, nullptr, &before);
    const bool under_nohup = number == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) std::signal(number, [](int) { stop_received = true; });
  }
}

StopSignals::~StopSignals() {
  const std::lock_guard lock(listeners_mutex);
  if (--listeners > 0) return;
  for (const auto& [number, before] : stop_signals) sigaction(number, &before, nullptr);
}

bool StopSignals::received() const { return stop_received; }

}  // namespace heed::base
