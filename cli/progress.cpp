#include "cli/progress.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "viz/text.hpp"

namespace heed::cli {
namespace {

using namespace std::chrono_literals;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment("TERM") != "dumb";
}

/// A failure is passed over: a run must not end because nobody is watching it.
void to_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

/// "42s", "7m05s" or "2h10m".
std::string duration_text(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace

bool has_color(int descriptor) {
  return is_terminal(descriptor) && environment("NO_COLOR").empty();
}

std::string shortened(std::string_view text, int width) {
  std::string safe = viz::printable(text);
  if (viz::display_width(safe) <= width) return safe;
  std::size_t end = 0;
  for (int used = 1; end < safe.size();) {  // the … takes one column
    std::size_t next = end + 1;
    while (next < safe.size() && (safe[next] & 0xC0) == 0x80) ++next;  // the rest of a character
    used += viz::display_width(std::string_view(safe).substr(end, next - end));
    if (used > width) break;
    end = next;
  }
  return safe.substr(0, end) + "…";
}

std::string shell_word(const std::string& path) {
  std::string word = path.starts_with('-') ? "./" + path : path;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-+,").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

Progress::Progress() : terminal_(is_terminal(STDERR_FILENO)) {}

void Progress::start(std::int64_t done, std::int64_t total) {
  first_ = done;
  total_ = total;
  started_ = Clock::now();
  next_ = started_ + (terminal_ ? 0s : 2s);
}

void Progress::update(std::int64_t done, std::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (now < next_ || done <= first_) return;
  next_ = now + (terminal_ ? 100ms : 30s);
  const double spent = std::chrono::duration<double>(now - started_).count();
  const std::string text =
      fmt::format("{:3}%  {} left  step {}/{}  {}", 100 * done / total_,
                  duration_text(spent / (done - first_) * (total_ - done)), done, total_, detail);
  if (terminal_) {
    draw_bar(static_cast<double>(done) / total_, text);
  } else {
    say(text);
  }
}

/// The line never reaches the last column, where it would wrap and could not be drawn over.
void Progress::draw_bar(double share, const std::string& text) {
  const int room = width() - 1;
  const int cells = std::min(room / 4, 30);
  const int filled = static_cast<int>(share * cells);
  std::string bar;
  for (int cell = 0; cell < cells; ++cell) bar += cell < filled ? "█" : "░";
  if (has_color(STDERR_FILENO)) bar = "\x1b[36m" + bar + "\x1b[0m";
  const std::string rest = shortened(" " + text, room - cells);
  const int length = cells + viz::display_width(rest);
  const int stale = std::max(0, std::min(drawn_, room) - length);  // of a longer line before
  to_standard_error(fmt::format("\r{}{}{:{}}", bar, rest, "", stale));
  drawn_ = length;
}

void Progress::say(std::string_view line) {
  erase();
  to_standard_error(viz::printable(line) + "\n");
}

void Progress::erase() {
  if (drawn_ == 0) return;
  // Two more columns, for the ^C that a terminal echoes.
  to_standard_error(fmt::format("\r{:{}}\r", "", std::min(drawn_ + 2, width() - 1)));
  drawn_ = 0;
  next_ = {};
}

int Progress::width() const {
  if (!terminal_) return 200;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace heed::cli
