// Loops over elements. Inputs are broadcast to `out`; any of them may have any strides.
#pragma once

#include <vector>

#include "tensor/tensor.hpp"

namespace heed::kernels {

enum class Unary { negate, abs, relu, exp, log, sqrt, sin, cos, tanh };
enum class Binary { add, subtract, multiply, divide, maximum, minimum };
enum class Comparison { equal, not_equal, less, less_or_equal };

void apply(Unary op, const Tensor& x, const Tensor& out);
void apply(Binary op, const Tensor& a, const Tensor& b, const Tensor& out);
void apply(Comparison op, const Tensor& a, const Tensor& b, const Tensor& out);
void power(const Tensor& x, double exponent, const Tensor& out);
void choose(const Tensor& condition, const Tensor& a, const Tensor& b, const Tensor& out);
/// out += alpha · x
void add_scaled(const Tensor& x, double alpha, const Tensor& out);

// convert.cpp
void convert(const Tensor& x, const Tensor& out);
void fill(double value, const Tensor& out);
double first_element(const Tensor& x);
/// For T double or int.
template <class T>
std::vector<T> elements(const Tensor& x);
template <class T>
Tensor from_elements(const std::vector<T>& values, const Shape& shape, DType dtype);

}  // namespace heed::kernels
