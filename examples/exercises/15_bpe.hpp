// Exercise 15. Check your answer with: ./run exercise 15
#pragma once

#include <string>
#include <vector>

#include "examples/support/exercise.hpp"
#include "text/bpe.hpp"

namespace exercise {
using namespace heed;

/// Encodes one word. The tokens start as its characters; apply the merges in the order given, each
/// wherever it fits, from left to right. A merge has the fields `left` and `right`.
/// With e+s and then es+t, the tokens b, e, s, t become b, est.
inline std::vector<std::string> apply_merges(const std::vector<std::string>& characters,
                                             const std::vector<text::Merge>& merges) {
  throw NotWritten();  // Replace this line with your code.
}

}  // namespace exercise
