// In a file of its own, so that CTest runs it in a process with no freed memory to reuse.
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "tensor/random.hpp"
#include "tensor/threads.hpp"
#include "tests/support.hpp"
#include "text/detail/unicode.hpp"
#include "text/tokenizer.hpp"

namespace {

/// Starts measuring afresh. Only Linux can.
bool reset_peak_memory() {
  return static_cast<bool>(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
}

double peak_memory() {
  const std::string status = heed::testing::bytes_of("/proc/self/status");
  return 1024 * std::stod(status.substr(status.find("VmHWM:") + 6));
}

}  // namespace

TEST_CASE("learning BPE on Chinese takes under 17 times the memory of its text" *
          doctest::test_suite("native") * doctest::skip(!reset_peak_memory())) {
  // Sentences of words from a dictionary. As in a language, a few words and characters are common.
  heed::Rng rng(1);
  const auto zipf = [&](int count) { return static_cast<int>(std::pow(count, rng.uniform())); };
  std::vector<std::string> dictionary(3000);
  for (std::string& word : dictionary) {
    for (int i = 0; i < 2; ++i) word += heed::text::detail::to_utf8(U'一' + zipf(2000));
  }
  std::vector<std::string> lines(40'000);
  double bytes = 0;
  for (std::string& line : lines) {
    for (int i = 0; i < 6; ++i) line += dictionary[zipf(2999)];
    bytes += std::ssize(line);
  }

  const int threads = heed::get_num_threads();
  heed::set_num_threads(1);
  REQUIRE(reset_peak_memory());
  const double before = peak_memory();
  CHECK(heed::text::Tokenizer::learn(lines, 3000).size() == 3000);
  CHECK((peak_memory() - before) / bytes < 17);  // half of what release 1.0.0 takes here, 35.6
  heed::set_num_threads(threads);
}
