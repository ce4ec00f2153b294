// The threads here are imagined: a range takes its length divided by the thread's speed.
#include "base/shares.hpp"

#include "tests/support.hpp"

namespace {

using Cuts = std::vector<heed::Index>;

/// The cuts after two seconds or more of such operations.
Cuts cuts_after_learning(heed::base::Shares& shares, const std::vector<double>& speeds) {
  const int threads = static_cast<int>(speeds.size());
  for (int operation = 0; operation < 2000; ++operation) {
    const Cuts cuts = shares.cut(1200, 10, threads);
    std::vector<double> seconds(threads);
    for (int i = 0; i < threads; ++i) seconds[i] = 1e-5 * (cuts[i + 1] - cuts[i]) / speeds[i];
    shares.learn(seconds);
  }
  return shares.cut(1200, 10, threads);
}

}  // namespace

TEST_CASE("shares start equal, and follow the threads' speeds as these change") {
  heed::base::Shares shares;
  CHECK(shares.cut(1200, 10, 3) == Cuts{0, 400, 800, 1200});
  CHECK(cuts_after_learning(shares, {1, 1, 1}) == Cuts{0, 400, 800, 1200});
  CHECK(cuts_after_learning(shares, {3, 2, 1}) == Cuts{0, 600, 1000, 1200});
  CHECK(shares.cut(1000, 10, 2) == Cuts{0, 600, 1000});  // 3 to 2, without the last thread
  CHECK(cuts_after_learning(shares, {1, 1, 2}) == Cuts{0, 300, 600, 1200});
}

TEST_CASE("even a very slow thread gets a grain") {
  heed::base::Shares shares;
  CHECK(cuts_after_learning(shares, {1e-3, 1, 1e-3}) == Cuts{0, 10, 1190, 1200});
  CHECK(shares.cut(21, 10, 3) == Cuts{0, 10, 20, 21});
}

TEST_CASE("a thread that was interrupted once, or never started, keeps its share") {
  heed::base::Shares shares;
  for (const double seconds : {5.0, 0.0}) {
    shares.cut(1200, 10, 2);
    shares.learn({1e-4, seconds});
    CHECK(shares.cut(1200, 10, 2) == Cuts{0, 600, 1200});
  }
}
