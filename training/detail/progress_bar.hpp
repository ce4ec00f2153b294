// How far a long job has come, on standard error: a bar at a terminal, and a line now and then
// anywhere else.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/index.hpp"

namespace heed::training::detail {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// Starts the clock that the time left is judged by.
  void start(Index done, Index total);
  /// Cheap enough to call at every step: most calls draw nothing.
  void update(Index done, std::string_view detail);
  /// Writes a line that stays, in a form that cannot steer a terminal.
  void say(std::string_view line);
  /// Takes the bar away until the next update.
  void erase();

  /// The terminal's columns; without one, room for any ordinary sentence.
  int width() const;

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(double share, const std::string& text);

  bool terminal_;
  Index first_ = 0;
  Index total_ = 1;
  Clock::time_point started_;
  Clock::time_point next_;
  int drawn_ = 0;  // columns that the bar takes up
};

}  // namespace heed::training::detail
