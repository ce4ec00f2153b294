// The task of lessons 7 and 13: read some digits, and write them backwards.
#pragma once

#include <string>
#include <vector>

#include "examples/support/experiment.hpp"
#include "nn/loss.hpp"

namespace experiment {

inline constexpr int bos = 1;  // 0 is <pad>
inline constexpr int eos = 2;
inline constexpr int zero = 3;  // the digit d has the id zero + d
inline constexpr int vocabulary = 13;

struct Batch {
  Tensor source;      ///< 3 1 4 <eos>
  Tensor target_in;   ///< <bos> 4 1 3
  Tensor target_out;  ///< 4 1 3 <eos>
};

/// From digits [count, length].
inline Batch reversing(const Tensor& digits) {
  const Tensor ids = digits + zero;
  const Tensor reversed = index_select(ids, 1, ids.size(1) - 1 - arange(ids.size(1)));
  const Tensor begin = full({ids.size(0), 1}, bos, DType::int32);
  const Tensor end = full({ids.size(0), 1}, eos, DType::int32);
  return {cat({ids, end}, 1), cat({begin, reversed}, 1), cat({reversed, end}, 1)};
}

/// The tokens of a batch's first row, as text.
inline std::vector<std::string> names(const Tensor& ids) {
  const std::vector<std::string> special = {"<pad>", "<bos>", "<eos>"};
  std::vector<std::string> result;
  for (const int id : select(ids, 0, 0).to_ints()) {
    result.push_back(id < zero ? special[id] : std::to_string(id - zero));
  }
  return result;
}

/// Trains on batches of 32 random sequences, each batch with one length from 1 to 12.
template <class Model>
std::vector<double> train_to_reverse(const Model& model, int steps, double rate, Rng& rng) {
  return train(model, steps, rate, [&] {
    const Batch batch = reversing(randint(0, 10, {32, rng.integer(1, 13)}, rng));
    return nn::cross_entropy(model(batch.source, batch.target_in), batch.target_out);
  });
}

/// Writes as many tokens as the source has. Each is the likeliest after those already written.
template <class Model>
Tensor translate(const Model& model, const Tensor& source) {
  const NoGrad no_grad;
  Tensor written = full({source.size(0), 1}, bos, DType::int32);
  for (Index t = 0; t < source.size(1); ++t) {
    const Tensor scores = select(model(source, written).value(), 1, -1);  // [count, vocabulary]
    written = cat({written, argmax(scores, -1, /*keepdim=*/true)}, 1);
  }
  return slice(written, 1, 1, written.size(1));  // without <bos>
}

/// For each length, the percentage of 200 random sequences that are reversed without one mistake.
template <class Model>
std::vector<double> exactly_right(const Model& model, const std::vector<double>& lengths) {
  Rng rng = Rng(seed).fork(1);  // the same for every model, and not those of training
  std::vector<double> percents;
  for (const double length : lengths) {
    const Batch batch = reversing(randint(0, 10, {200, static_cast<Index>(length)}, rng));
    percents.push_back(percent(sum(translate(model, batch.source) != batch.target_out, 1) == 0));
  }
  return percents;
}

}  // namespace experiment
