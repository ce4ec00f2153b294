// Tensors here are contiguous, and the indices have been checked.
#pragma once

#include "tensor/tensor.hpp"

namespace heed::kernels {

void index_select(const Tensor& x, int axis, const Tensor& index, const Tensor& out);
void index_add(const Tensor& source, int axis, const Tensor& index, const Tensor& out);
void gather(const Tensor& x, int axis, const Tensor& index, const Tensor& out);
void scatter_add(const Tensor& source, int axis, const Tensor& index, const Tensor& out);

/// Fills `indices` [..., k] with the positions of the largest elements along x's last axis.
/// NaN counts as the largest, so that it is noticed.
void top_positions(const Tensor& x, const Tensor& indices);

}  // namespace heed::kernels
