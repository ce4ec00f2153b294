#pragma once

#include <cmath>
#include <vector>

#include "tensor/ops.hpp"

namespace solution {
using namespace heed;

inline Tensor advance(const Tensor& vector, const Tensor& frequencies, int k) {
  std::vector<double> result;
  for (Index i = 0; i < frequencies.size(0); ++i) {
    const double sine = vector.at({2 * i});
    const double cosine = vector.at({2 * i + 1});
    const double turn = k * frequencies.at({i});
    result.push_back(sine * std::cos(turn) + cosine * std::sin(turn));
    result.push_back(cosine * std::cos(turn) - sine * std::sin(turn));
  }
  return from_values(result);
}

}  // namespace solution
