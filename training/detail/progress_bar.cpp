#include "training/detail/progress_bar.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/format.h>

#include "base/printable.hpp"
#include "base/terminal.hpp"

namespace heed::training::detail {
namespace {

using namespace std::chrono_literals;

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

ProgressBar::ProgressBar() : terminal_(base::is_terminal(stderr)) {}

void ProgressBar::start(Index done, Index total) {
  first_ = done;
  total_ = total;
  started_ = Clock::now();
  next_ = started_ + (terminal_ ? 0s : 2s);
}

void ProgressBar::update(Index done, std::string_view detail) {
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
void ProgressBar::draw_bar(double share, const std::string& text) {
  const int room = width() - 1;
  const int cells = std::min(room / 4, 30);
  const int filled = static_cast<int>(share * cells);
  std::string bar;
  for (int cell = 0; cell < cells; ++cell) bar += cell < filled ? "█" : "░";
  if (base::has_color(stderr)) bar = "\x1b[36m" + bar + "\x1b[0m";
  const std::string rest = base::shortened(" " + text, room - cells);
  const int length = cells + base::display_width(rest);
  const int stale = std::max(0, std::min(drawn_, room) - length);  // of a longer line before
  to_standard_error(fmt::format("\r{}{}{:{}}", bar, rest, "", stale));
  drawn_ = length;
}

void ProgressBar::say(std::string_view line) {
  erase();
  to_standard_error(base::printable(line) + "\n");
}

void ProgressBar::erase() {
  if (drawn_ == 0) return;
  // Two more columns, for the ^C that a terminal echoes.
  to_standard_error(fmt::format("\r{:{}}\r", "", std::min(drawn_ + 2, width() - 1)));
  drawn_ = 0;
  next_ = {};
}

int ProgressBar::width() const { return terminal_ ? base::terminal_width(stderr) : 200; }

}  // namespace heed::training::detail
