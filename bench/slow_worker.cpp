#include "bench/slow_worker.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include <sys/time.h>

#include "base/parallel.hpp"

namespace {

constexpr int period = 200;  // microseconds

void waste_time(int /*signal*/) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(period / 2);
  while (std::chrono::steady_clock::now() < end) continue;
}

}  // namespace

void slow_one_worker() {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);  // the workers inherit this
  std::signal(SIGALRM, waste_time);

  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> started = heed::base::thread_count() == 1;
  heed::base::parallel_tasks(2, [&](heed::Index /*task*/) {
    if (std::this_thread::get_id() != caller) {
      pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
      const itimerval timer = {.it_interval = {0, period}, .it_value = {0, period}};
      setitimer(ITIMER_REAL, &timer, nullptr);
      started = true;
    }
    while (!started) std::this_thread::yield();  // leaves the other task to the worker
  });
}
