#include "tensor/kernels/runs.hpp"

#include <algorithm>
#include <cstring>

#include "base/parallel.hpp"

namespace heed::kernels::cpu {
namespace {

constexpr int most_operands = most_inputs + 1;  // operand 0 is the output
constexpr Index buffer_elements = 512;
constexpr Index elements_worth_a_thread = 8192;

template <class T>
using PerOperand = std::array<T, most_operands>;

struct Axis {
  Index size = 1;
  PerOperand<Index> step{};  // in bytes
};

template <std::size_t Size>
void copy_elements(std::byte* to, Index to_step, const std::byte* from, Index from_step,
                   Index count) {
  std::array<std::byte, Size> element;
  if (from_step == 0 && to_step == Size) {  // the common case, in a form that vectorises
    std::memcpy(&element, from, Size);
    for (Index i = 0; i < count; ++i) std::memcpy(to + i * Size, &element, Size);
  } else {
    for (Index i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, Size);
  }
}

auto copier(Index size) {
  if (size == 1) return copy_elements<1>;
  return size == 4 ? copy_elements<4> : copy_elements<8>;
}

class Walk {
 public:
  Walk(const Tensor& out, std::initializer_list<const Tensor*> inputs) {
    PerOperand<const Tensor*> tensors{&out};
    for (const Tensor* input : inputs) tensors[operands_++] = input;
    for (int k = 0; k < operands_; ++k) {
      first_[k] = first_byte(*tensors[k]);
      size_[k] = element_size(tensors[k]->dtype());
    }
    for (int back = 1; back <= out.dim(); ++back) {
      Axis axis{.size = out.shape()[out.dim() - back]};
      for (int k = 0; k < operands_; ++k) {
        const int own = tensors[k]->dim() - back;
        const bool repeated = own < 0 || tensors[k]->shape()[own] == 1;
        axis.step[k] = repeated ? 0 : tensors[k]->strides()[own] * size_[k];
      }
      if (axis.size > 1) add(axis);
    }
    if (axis_count_ == 0) add({.step = size_});
  }

  /// Elements begin to end of the output, in its logical order.
  void visit(Index begin, Index end, const std::function<void(const Run&)>& body) const {
    const Axis& inner = axes_.front();
    const Index longest = inner.step == size_ ? inner.size : buffer_elements;
    alignas(64) PerOperand<std::array<std::byte, buffer_elements * sizeof(double)>> buffers;
    Position position{};
    move(position, begin);
    while (begin < end) {
      const PerOperand<std::byte*> address = locate(position);
      const Index count = std::min({end - begin, inner.size - position[0], longest});
      const auto in_place = [&](int k) { return inner.step[k] == size_[k]; };
      Run run{.out = in_place(0) ? address[0] : buffers[0].data(), .count = count};
      for (int k = 1; k < operands_; ++k) {
        run.in[k - 1] = in_place(k) ? address[k] : buffers[k].data();
        if (in_place(k)) continue;
        copier(size_[k])(buffers[k].data(), size_[k], address[k], inner.step[k], count);
      }
      body(run);
      if (!in_place(0)) {
        copier(size_[0])(address[0], inner.step[0], buffers[0].data(), size_[0], count);
      }
      begin += count;
      move(position, count);
    }
  }

 private:
  using Position = std::array<Index, Shape::max_axes>;  // an index for each axis

  /// An axis that carries on where the last one ends, in every operand, only lengthens it.
  void add(const Axis& axis) {
    Axis& last = axes_[axis_count_ > 0 ? axis_count_ - 1 : 0];
    bool continues = axis_count_ > 0;
    for (int k = 0; continues && k < operands_; ++k) {
      continues = axis.step[k] == last.step[k] * last.size;
    }
    if (continues) {
      last.size *= axis.size;
    } else {
      axes_[axis_count_++] = axis;
    }
  }

  /// Adds to the innermost index, and carries. Division is slow, and a carry is nearly always 1.
  void move(Position& position, Index count) const {
    for (std::size_t axis = 0; axis < axis_count_ && count > 0; ++axis) {
      const Index size = axes_[axis].size;
      position[axis] += count;
      count = position[axis] <= size ? Index{position[axis] == size} : position[axis] / size;
      position[axis] -= count * size;
    }
  }

  PerOperand<std::byte*> locate(const Position& position) const {
    PerOperand<std::byte*> address = first_;
    for (std::size_t axis = 0; axis < axis_count_; ++axis) {
      for (int k = 0; k < operands_; ++k) address[k] += position[axis] * axes_[axis].step[k];
    }
    return address;
  }

  int operands_ = 1;
  PerOperand<std::byte*> first_{};
  PerOperand<Index> size_{};                // of an element
  std::array<Axis, Shape::max_axes> axes_;  // innermost first
  std::size_t axis_count_ = 0;
};

}  // namespace

void for_each_run(const Tensor& out, std::initializer_list<const Tensor*> inputs,
                  const std::function<void(const Run&)>& body) {
  const Walk walk(out, inputs);
  base::parallel_for(out.numel(), elements_worth_a_thread,
                     [&](Index begin, Index end) { walk.visit(begin, end, body); });
}

}  // namespace heed::kernels::cpu
