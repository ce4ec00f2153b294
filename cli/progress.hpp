// How far a long job has come, on standard error: a bar at a terminal, and a line now and then
// anywhere else.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace heed::cli {

/// Whether the stream is a terminal whose user wants colour.
bool has_color(int descriptor);

/// One safe line of at most `width` columns, ending in … if it was cut.
std::string shortened(std::string_view text, int width);

/// A path as one word of a shell command.
std::string shell_word(const std::string& path);

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  /// Starts the clock that the time left is judged by.
  void start(std::int64_t done, std::int64_t total);
  /// Cheap enough to call at every step: most calls draw nothing.
  void update(std::int64_t done, std::string_view detail);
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
  std::int64_t first_ = 0;
  std::int64_t total_ = 1;
  Clock::time_point started_;
  Clock::time_point next_;
  int drawn_ = 0;  // columns that the bar takes up
};

}  // namespace heed::cli
