#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "base/parallel.hpp"
#include "tensor/kernels/fused.hpp"
#include "tensor/kernels/storage.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;
using base::parallel_for;
using base::parallel_tasks;

namespace {

bool covers_each_once(Index count, Index grain) {
  std::vector<std::atomic<int>> visits(count);
  parallel_for(count, grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) visits[i] += begin % grain == 0 ? 1 : 2;
  });
  return std::ranges::all_of(visits, [](const std::atomic<int>& times) { return times == 1; });
}

}  // namespace

TEST_CASE("parallel_for covers each position once, cutting only at multiples of the grain") {
  for (const int count : {1, 2, 3, 7}) {
    const Threads threads(count);
    for (const Index size : {0, 1, 2, 6, 7, 8, 100, 1001}) {
      for (const Index grain : {1, 3, 64, 5000}) CHECK(covers_each_once(size, grain));
    }
  }
}

TEST_CASE("a small loop is left to the same few threads, however many are allowed") {
  const Threads threads(64);
  // 3 grains are worth 3 threads, 20 are worth 8, 40 are worth 10, and 1000 are worth all.
  for (const auto& [grains, expected] : {std::pair(3, 3), {20, 8}, {40, 10}, {1000, 64}}) {
    std::mutex mutex;
    std::set<std::thread::id> runners;
    int ranges = 0;
    for (int round = 0; round < 20; ++round) {
      parallel_for(Index{grains} * 100, 100, [&](Index, Index) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        const std::lock_guard lock(mutex);
        runners.insert(std::this_thread::get_id());
        ++ranges;
      });
    }
    CHECK(ranges == 20 * expected);
    CHECK(std::ssize(runners) <= expected);
  }
}

TEST_CASE("tasks really run at the same time") {
  const Threads threads(3);
  std::atomic<int> started = 0;
  std::vector<std::thread::id> runners(3);
  parallel_tasks(3, [&](Index task) {
    runners[task] = std::this_thread::get_id();
    for (++started; started < 3;) std::this_thread::yield();
  });
  std::ranges::sort(runners);
  CHECK(std::ranges::adjacent_find(runners) == runners.end());
}

TEST_CASE("the first task's exception reaches the caller, and the pool works afterwards") {
  for (const int count : {1, 2, 7}) {
    const Threads threads(count);
    for (int round = 0; round < 20; ++round) {
      const auto fail_from_5 = [](Index task) {
        if (task >= 5) throw Error("task {} failed", task);
      };
      CHECK_ERROR(parallel_tasks(40, fail_from_5), "task 5 failed");
      CHECK(covers_each_once(100, 1));
    }
  }
}

TEST_CASE("a parallel call inside a task runs on that task's thread") {
  const Threads threads(3);
  std::atomic<int> at_home = 0;
  parallel_tasks(8, [&](Index) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_tasks(8, [&](Index) { at_home += std::this_thread::get_id() == outer ? 1 : 0; });
  });
  CHECK(at_home == 64);
}

TEST_CASE("several threads may compute at once, even while the thread count changes") {
  const Threads threads(3);
  Rng rng(1);
  const Tensor x = randn({150, 150}, rng);
  const Tensor expected = softmax(matmul(x, x) + x);
  std::atomic<int> right = 0;
  std::vector<std::thread> callers(4);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int round = 0; round < 20; ++round) {
        right += same_bits(softmax(matmul(x, x) + x), expected) ? 1 : 0;
        set_num_threads(1 + round % 4);
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(right == 80);
}

TEST_CASE("kernels leave the caller's own arithmetic able to reach denormal numbers") {
  CHECK(sum(ones({100000})).item() == 100000);
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  CHECK(smallest_normal / 4 > 0);
}

TEST_CASE("an impossible thread count is refused, and changes nothing") {
  const Threads threads(2);
  CHECK_ERROR(set_num_threads(0), "got 0, but the count must be from 1 to 1024");
  CHECK_ERROR(set_num_threads(100000), "got 100000");
  CHECK(get_num_threads() == 2);
}

TEST_CASE("a child forked while other threads allocate and compute can compute too" *
          doctest::test_suite("native")) {
  const Threads threads(2);
  const Tensor weight = ones({80, 80});
  const auto compute = [&] { return sum(kernels::linear(weight, weight, {}, false, true)).item(); };
  std::atomic<bool> done = false;
  std::thread allocating([&] {
    while (!done) kernels::empty({8192}, DType::float32);
  });
  std::thread computing([&] {
    while (!done) compute();
  });
  int right = 0;
  for (int child = 0; child < 100 && right == child; ++child) {
    const pid_t id = fork();
    if (id == 0) {
      alarm(30);  // ends a child that hangs
      _exit(compute() == 80 * 80 * 80 ? 0 : 1);
    }
    int status = -1;
    if (id > 0 && waitpid(id, &status, 0) == id && status == 0) ++right;
  }
  done = true;
  allocating.join();
  computing.join();
  CHECK(right == 100);
}
