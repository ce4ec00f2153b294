// The rows of a run's log, and the two files made from them: log.jsonl and curves.svg.
#pragma once

#include <string>
#include <vector>

#include "training/detail/run_folder.hpp"
#include "training/run.hpp"

namespace heed::training::detail {

class History {
 public:
  /// Both must outlive it.
  History(const RunFolder& folder, const Callbacks& callbacks)
      : folder_(folder), callbacks_(callbacks) {}

  const std::vector<LogRow>& rows() const { return rows_; }

  /// Starts the log with the rows up to `steps_done` that can still be read. It warns if they end
  /// before `last_validation`, or if a line is damaged.
  void start(Index steps_done, Index last_validation);
  void add(const LogRow& row);

  /// Drawing takes time in proportion to the rows. So unless `now` is set, a long log is drawn only
  /// when it has grown by a sixteenth, and all the drawing together stays linear.
  void draw_curves(bool now);

 private:
  void warn(const std::string& warning) const;

  const RunFolder& folder_;
  const Callbacks& callbacks_;
  std::vector<LogRow> rows_;
  std::size_t drawn_ = 0;  // how many rows curves.svg shows
};

}  // namespace heed::training::detail
