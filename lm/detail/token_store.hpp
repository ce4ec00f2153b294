// The token ids of a whole corpus, in as little memory as whole bytes allow.
#pragma once

#include <cstdint>
#include <deque>

#include "base/index.hpp"
#include "text/ids.hpp"

namespace heed::lm::detail {

/// An id takes one byte if there are at most 256 tokens, and two if there are at most 65,536. A
/// deque grows without moving its contents, so it never needs room for a second copy.
class TokenStore {
 public:
  explicit TokenStore(Index vocab_size) {
    while (vocab_size > Index{1} << (8 * width_)) ++width_;
  }

  Index size() const { return std::ssize(bytes_) / width_; }
  int bytes_per_token() const { return width_; }

  void append(const text::Ids& ids) {
    for (const int id : ids) {
      for (int byte = 0; byte < width_; ++byte) bytes_.push_back((id >> (8 * byte)) & 0xFF);
    }
  }

  text::Ids slice(Index start, Index count) const {
    text::Ids ids(count);
    auto next = bytes_.begin() + start * width_;
    for (int& id : ids) {
      for (int byte = 0; byte < width_; ++byte) id |= *next++ << (8 * byte);
    }
    return ids;
  }

 private:
  int width_ = 1;
  std::deque<std::uint8_t> bytes_;
};

}  // namespace heed::lm::detail
