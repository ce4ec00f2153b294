// The terminal: what it can show, and the signals by which its user stops a program.
#pragma once

#include <cstdio>

namespace heed::base {

bool is_terminal(std::FILE* stream);
/// Whether the stream is a terminal whose user wants colour.
bool has_color(std::FILE* stream);
int terminal_width(std::FILE* stream);

/// While one lives, Ctrl-C, SIGTERM and a closed terminal are noted instead of ending the program.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  bool received() const;
};

}  // namespace heed::base
