#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include <pthread.h>

#include "base/limits.hpp"
#include "base/processor.hpp"
#include "base/shares.hpp"

namespace heed::base {
namespace {

using Clock = std::chrono::steady_clock;

/// A thread's part of the work, given that thread's number. It must not throw.
using Job = std::function<void(int)>;

thread_local bool inside_task = false;

/// Spins until `ready`, for at most the usual gap between two operations of a model. It keeps
/// offering the core to other programs, so that waiting takes nothing from them.
template <class Ready>
bool spin_until(const Ready& ready) {
  const auto deadline = Clock::now() + std::chrono::microseconds(500);
  do {
    for (int spin = 0; spin < 64; ++spin) {
      if (ready()) return true;
      pause_briefly();
    }
    std::this_thread::yield();
  } while (Clock::now() < deadline);
  return false;
}

double seconds_of(const Job& job, int number) {
  const auto start = Clock::now();
  job(number);
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A thread that helps the caller, until the program ends. It sleeps while it is offered nothing.
class alignas(128) Worker {  // no two share a line of the cache
 public:
  explicit Worker(int number) : number_(number) { std::thread(&Worker::serve, this).detach(); }

  void offer(const Job& job) {
    job_ = &job;
    seconds_ = 0;
    announce(State::offered);
  }

  /// True if the worker had not started. It then never will.
  bool take_back() { return accept_offer(State::idle); }

  /// Waits for the job, and gives the time that the worker spent on it.
  double finish() {
    while (state_ != State::idle) wait_for(State::idle);
    return seconds_;
  }

 private:
  enum class State { idle, offered, working };

  void serve() {
    inside_task = true;
    const FloatMode mode;
    while (true) {
      wait_for(State::offered);
      if (!accept_offer(State::working)) continue;
      seconds_ = seconds_of(*job_, number_);
      announce(State::idle);
    }
  }

  bool accept_offer(State next) {
    State expected = State::offered;
    return state_ == expected && state_.compare_exchange_strong(expected, next);
  }

  void announce(State state) {
    state_ = state;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  /// It may return too early. A worker whose offer was taken back while it woke up then spins
  /// again, and is in time for the next.
  void wait_for(State state) {
    const auto ready = [&] { return state_ == state; };
    if (spin_until(ready)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (!ready()) changed_.wait(lock);
    --sleepers_;
  }

  int number_;
  const Job* job_ = nullptr;
  double seconds_ = 0;
  std::atomic<State> state_ = State::idle;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

/// The caller is thread 0, and the workers are threads 1, 2, …
class Pool {
 public:
  /// Starts workers when they are first needed. Gives fewer if the system allows no more.
  int reserve(int threads) {
    try {
      while (!full_ && size() < threads) workers_.emplace_back(size());
    } catch (const std::system_error&) {
      full_ = true;
    }
    return std::min(threads, size());
  }

  /// Runs job(i) on thread i, so that each core meets the same rows in one operation after another.
  /// The caller never waits for a worker that the system has not scheduled, but does its part too.
  /// Gives each thread's seconds, which are 0 for such a worker.
  const std::vector<double>& run(int threads, const Job& job) {
    for (int i = 1; i < threads; ++i) workers_[i - 1].offer(job);
    seconds_.assign(1, seconds_of(job, 0));
    for (int i = 1; i < threads; ++i) {
      if (workers_[i - 1].take_back()) job(i);
    }
    for (int i = 1; i < threads; ++i) seconds_.push_back(workers_[i - 1].finish());
    return seconds_;
  }

  Shares shares;

 private:
  int size() const { return 1 + static_cast<int>(workers_.size()); }

  std::deque<Worker> workers_;
  std::vector<double> seconds_;
  bool full_ = false;
};

std::atomic<int> chosen_threads = 0;   // 0 until a number is chosen
std::atomic<int> default_threads = 0;  // 0 until it is first needed
std::atomic<bool> equal_shares = false;

// The pool is never destroyed, since other objects' destructors may need its threads.
Pool* current_pool = nullptr;
std::atomic<bool> pool_taken = false;

// A child of fork() has none of the pool's threads, so it starts a pool of its own.
[[maybe_unused]] const int pool_awaits_fork = pthread_atfork(nullptr, nullptr, [] {
  current_pool = nullptr;
  pool_taken = false;
});

/// Calls use(pool, threads), unless one thread must do: then it gives false.
template <class Use>
bool with_pool(Index useful_threads, const Use& use) {
  const int threads = static_cast<int>(std::min<Index>(useful_threads, available_threads()));
  if (threads <= 1 || pool_taken.exchange(true)) return false;
  struct GiveBack {
    ~GiveBack() {
      inside_task = false;
      pool_taken = false;
    }
  } const give_back;
  inside_task = true;
  if (current_pool == nullptr) current_pool = new Pool;
  use(*current_pool, current_pool->reserve(threads));
  return true;
}

/// Keeps the exception of the first task in order, which is the one that a single thread throws.
class FirstFailure {
 public:
  template <class Task>
  void attempt(Index number, const Task& task) {
    try {
      task();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (failure_ && number_ < number) return;
      failure_ = std::current_exception();
      number_ = number;
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;
  Index number_ = 0;
};

}  // namespace

int thread_count() {
  if (chosen_threads > 0) return chosen_threads;
  if (int unset = 0; default_threads == unset) {
    default_threads.compare_exchange_strong(unset, usable_processors());
  }
  return default_threads;
}

void set_thread_count(int count) { chosen_threads = count; }

void set_default_thread_count(int count) { default_threads = count; }

int available_threads() { return inside_task ? 1 : thread_count(); }

void keep_shares_equal() { equal_shares = true; }

void parallel_tasks(Index count, const std::function<void(Index)>& task, Index useful_threads) {
  const FloatMode mode;
  const bool shared = with_pool(std::min(count, useful_threads), [&](Pool& pool, int threads) {
    FirstFailure failure;
    std::atomic<Index> next = 0;
    pool.run(threads, [&](int /*thread*/) {
      for (Index i = next++; i < count; i = next++) failure.attempt(i, [&] { task(i); });
    });
    failure.rethrow();
  });
  for (Index i = 0; i < count && !shared; ++i) task(i);
}

Index threads_worth(Index grains) { return std::max(std::min<Index>(grains, 8), grains / 4); }

void parallel_for(Index count, Index grain, const std::function<void(Index, Index)>& body,
                  Index useful_threads) {
  const FloatMode mode;
  const Index grains = (count + grain - 1) / grain;
  if (useful_threads == 0) useful_threads = grain == 1 ? count : threads_worth(grains);
  const bool shared = with_pool(std::min(grains, useful_threads), [&](Pool& pool, int threads) {
    FirstFailure failure;
    const std::vector<Index>& cuts = pool.shares.cut(count, grain, threads);
    const std::vector<double>& seconds =
        pool.run(threads, [&](int i) { failure.attempt(i, [&] { body(cuts[i], cuts[i + 1]); }); });
    failure.rethrow();
    if (!equal_shares) pool.shares.learn(seconds);
  });
  if (!shared && count > 0) body(0, count);
}

}  // namespace heed::base
