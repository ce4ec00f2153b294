// Muon (Jordan et al. 2024), with its steps scaled to the size of AdamW's (Liu et al. 2025).
#pragma once

#include <optional>
#include <vector>

#include "nn/module.hpp"
#include "optim/adam.hpp"

namespace heed::optim {

struct MuonOptions {
  double lr = 1e-3;           ///< for all parameters
  double weight_decay = 0.1;  ///< λ: each step first shrinks every w to (1 − lr λ) w
  double momentum = 0.95;     ///< μ
  int iterations = 5;         ///< of the Newton-Schulz method

  // For the parameters that AdamW moves.
  double beta1 = 0.9;
  double beta2 = 0.98;
  double eps = 1e-9;
};

/// A weight matrix's gradient is usually large in a few directions and small in all the others.
/// Muon steps about equally far in each of them. That makes sense only for a matrix that multiplies
/// a layer's input, so embeddings, biases and norms are moved by AdamW.
class Muon : public Optimizer {
 public:
  /// Muon for the model's weight_matrices(), and AdamW for its other parameters.
  explicit Muon(const nn::Module& model, const MuonOptions& options = {});
  /// Your own division, for example to give an output layer to AdamW. Either list may be empty.
  Muon(std::vector<Variable> matrices, std::vector<Variable> others,
       const MuonOptions& options = {});

  void step() override;
  NamedTensors state_dict() const override;

 private:
  MuonOptions options_;
  std::vector<Variable> matrices_;
  mutable std::vector<Tensor> means_;  // of their gradients
  std::optional<AdamW> adamw_;
};

}  // namespace heed::optim
