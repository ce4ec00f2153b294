#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <vector>

#include "base/index.hpp"

namespace heed {

/// The size of each axis, as in Shape{2, 3}. A single number has the shape {}.
///
/// Use it like a std::vector. It holds its sizes in itself, because an operation makes several
/// shapes and asking the heap for each would take longer than a small operation's arithmetic.
class Shape {
 public:
  static constexpr std::size_t max_axes = 8;
  using value_type = Index;
  using iterator = Index*;
  using const_iterator = const Index*;

  Shape() = default;
  Shape(std::initializer_list<Index> sizes) : Shape(sizes.begin(), sizes.end()) {}
  Shape(const std::vector<Index>& sizes) : Shape(sizes.begin(), sizes.end()) {}
  explicit Shape(std::size_t axes, Index size = 0) { resize(axes, size); }
  template <std::input_iterator Iterator>
  Shape(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }
  operator std::vector<Index>() const { return {begin(), end()}; }

  std::size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  /// A negative axis counts from the end. One that does not exist is an Error.
  Index& operator[](Index axis) { return sizes_[position(axis)]; }
  Index operator[](Index axis) const { return sizes_[position(axis)]; }
  Index& front() { return (*this)[0]; }
  Index front() const { return (*this)[0]; }
  Index& back() { return (*this)[-1]; }
  Index back() const { return (*this)[-1]; }

  Index* begin() { return sizes_.data(); }
  Index* end() { return begin() + count_; }
  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return begin() + count_; }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }

  void push_back(Index size) {
    if (count_ == max_axes) refuse_another_axis();
    sizes_[count_++] = size;
  }
  void pop_back() { count_ = position(-1); }
  void resize(std::size_t axes, Index size = 0) {
    while (count_ < axes) push_back(size);
    count_ = axes;
  }
  void insert(Index* before, Index size);
  void erase(Index* position);

  friend bool operator==(const Shape& a, const Shape& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::size_t position(Index axis) const {
    const auto count = static_cast<Index>(count_);
    if (axis < -count || axis >= count) refuse_axis(axis);
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
  }
  [[noreturn]] void refuse_axis(Index axis) const;
  [[noreturn]] void refuse_another_axis() const;

  std::array<Index, max_axes> sizes_{};
  std::size_t count_ = 0;
};

}  // namespace heed
