// The only place where work is handed to other threads.
#pragma once

#include <functional>
#include <limits>

#include "base/index.hpp"

namespace heed::base {

/// Runs task(0) … task(count − 1), each once, started in that order on whichever thread is free,
/// and returns when all are done. An exception from a task is thrown again here. A call made inside
/// a task, or while another thread's call has the workers, runs on the calling thread alone.
/// `useful_threads` is for tasks so short that a thread for each would cost more than it saves.
void parallel_tasks(Index count, const std::function<void(Index)>& task,
                    Index useful_threads = std::numeric_limits<Index>::max());

/// Cuts [0, count) at multiples of `grain` into a range a thread, and runs body(begin, end) on
/// each. Faster threads get longer ranges, so the body must compute the same thing wherever the
/// cuts fall. Unless `useful_threads` is given, a grain is taken for the least work that is worth a
/// thread, and a grain of 1 for more than that.
void parallel_for(Index count, Index grain, const std::function<void(Index, Index)>& body,
                  Index useful_threads = 0);

/// The threads for that many grains: one for each up to 8, and beyond that one for every four.
/// Between two operations only the caller works, so a small model could not keep more busy.
Index threads_worth(Index grains);

/// From now on, threads' speeds are not measured. The benchmark shows what that costs.
void keep_shares_equal();

/// The most threads that a call may use, the caller included.
int thread_count();
void set_thread_count(int count);
/// What it is until set_thread_count() is called. At first that is every usable processor.
void set_default_thread_count(int count);

/// How many threads a call from this thread could use: 1 inside a task.
int available_threads();

}  // namespace heed::base
