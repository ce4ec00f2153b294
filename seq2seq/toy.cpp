#include "seq2seq/toy.hpp"

#include <algorithm>
#include <set>
#include <string>

namespace heed::seq2seq {
namespace {

constexpr Index longest = 12;
constexpr Index shortest_held_out = 4;

/// A hash of the digits sets one sequence in twenty aside for testing, and one for validation.
ToyPart part_of(const std::vector<int>& digits) {
  if (std::ssize(digits) < shortest_held_out) return ToyPart::training;
  std::uint64_t number = 1;  // the leading 1 tells 0042 from 00042
  for (const int digit : digits) number = 10 * number + digit;
  const Index lot = Rng(number).integer(0, 20);
  return lot == 0 ? ToyPart::test : lot == 1 ? ToyPart::validation : ToyPart::training;
}

std::vector<int> random_digits(ToyPart part, Rng& rng) {
  const Index shortest = part == ToyPart::training ? 1 : shortest_held_out;
  std::vector<int> digits(rng.integer(shortest, longest + 1));
  do {
    for (int& digit : digits) digit = static_cast<int>(rng.integer(0, 10));
  } while (part_of(digits) != part);
  return digits;
}

}  // namespace

ToyTask toy_task(std::string_view name) {
  if (name == "copy") return ToyTask::copy;
  if (name == "reverse") return ToyTask::reverse;
  throw Error("there is no task '{}'; choose copy or reverse", name);
}

text::SentencePair toy_pair(ToyTask task, const std::vector<int>& digits) {
  if (std::ranges::any_of(digits, [](int digit) { return digit < 0 || digit > 9; })) {
    throw Error("toy_pair: {} must all be digits, from 0 to 9", digits);
  }
  std::vector<int> answer = digits;
  if (task == ToyTask::reverse) std::ranges::reverse(answer);
  return {.source = fmt::format("{}", fmt::join(digits, " ")),
          .target = fmt::format("{}", fmt::join(answer, " "))};
}

std::vector<text::SentencePair> toy_pairs(ToyTask task, Index count, Rng& rng, ToyPart part) {
  if (count < 0) throw Error("toy_pairs: count must be 0 or more, but is {}", count);
  std::vector<text::SentencePair> pairs;
  std::set<std::vector<int>> drawn;
  while (std::ssize(pairs) < count) {
    const std::vector<int> digits = random_digits(part, rng);
    if (part != ToyPart::training && !drawn.insert(digits).second) continue;
    pairs.push_back(toy_pair(task, digits));
    pairs.back().line = std::ssize(pairs);
  }
  return pairs;
}

}  // namespace heed::seq2seq
