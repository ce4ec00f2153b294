#include "seq2seq/toy.hpp"

#include <cmath>
#include <map>
#include <set>

#include "tests/support.hpp"

using namespace heed;
using namespace heed::seq2seq;

namespace {

std::size_t digits_in(const text::SentencePair& pair) { return (pair.source.size() + 1) / 2; }

std::set<std::string> sources(std::uint64_t seed, Index count, ToyPart part) {
  Rng rng(seed);
  std::set<std::string> all;
  for (const auto& pair : toy_pairs(ToyTask::copy, count, rng, part)) all.insert(pair.source);
  return all;
}

}  // namespace

TEST_CASE("the toy tasks copy and reverse digits, as text") {
  CHECK(toy_pair(toy_task("copy"), {3, 1, 4}).target == "3 1 4");
  CHECK(toy_pair(toy_task("reverse"), {3, 1, 4}).source == "3 1 4");
  CHECK(toy_pair(toy_task("reverse"), {3, 1, 4}).target == "4 1 3");
  CHECK_ERROR(toy_task("sort"), "no task 'sort'");
  CHECK_ERROR(toy_pair(ToyTask::copy, {10}), "[10] must all be digits");
}

TEST_CASE("toy training lengths are uniform from 1 to 12") {
  Rng rng(1);
  std::map<std::size_t, int> counts;
  for (const auto& pair : toy_pairs(ToyTask::reverse, 12'000, rng)) ++counts[digits_in(pair)];
  REQUIRE(counts.size() == 12);
  CHECK(counts.begin()->first == 1);
  CHECK(counts.rbegin()->first == 12);
  const double deviation = std::sqrt(12'000.0 / 12 * 11 / 12);
  for (const auto& [length, count] : counts) CHECK(std::abs(count - 1000) < 5 * deviation);
}

TEST_CASE("held-out toy sequences are distinct, long enough, and in no other part for any seed") {
  // 30,000 draws hold about a quarter of all the sequences of four digits.
  const std::set<std::string> training = sources(1, 30'000, ToyPart::training);
  const std::set<std::string> validation = sources(1, 2000, ToyPart::validation);
  const std::set<std::string> test = sources(2, 2000, ToyPart::test);
  CHECK(test.size() == 2000);
  int leaks = 0;
  for (const std::string& source : test) leaks += training.count(source) + validation.count(source);
  for (const std::string& source : validation) leaks += training.count(source);
  CHECK(leaks == 0);

  Rng rng(3);
  std::set<std::size_t> lengths;
  for (const auto& pair : toy_pairs(ToyTask::copy, 500, rng, ToyPart::test)) {
    lengths.insert(digits_in(pair));
  }
  CHECK(lengths == std::set<std::size_t>{4, 5, 6, 7, 8, 9, 10, 11, 12});
}
