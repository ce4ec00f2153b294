// The gated recurrent unit (Cho et al. 2014), with PyTorch's equations and parameter names.
#pragma once

#include "nn/masks.hpp"
#include "nn/module.hpp"

namespace heed::nn {

/// One step of reading: from an input x and the state h so far, the next state.
///
///   r  = σ(W_r x + U_r h)           the reset gate: how much of h the proposal may use
///   u  = σ(W_u x + U_u h)           the update gate: how much of h to keep
///   n  = tanh(W_n x + r ⊙ U_n h)    the proposal
///   h' = u ⊙ h + (1 − u) ⊙ n
///
/// Each of the six products has a bias. `weight_ih` is W_r, W_u and W_n one above the other, and
/// `weight_hh` the three U.
class GRUCell : public Module {
 public:
  GRUCell(Index input_size, Index hidden_size, Rng& rng);

  /// x [..., input_size] and h [..., hidden_size] → [..., hidden_size]
  Variable operator()(const Variable& x, const Variable& h, Context context = {}) const;

  Index hidden_size() const { return weight_hh_.size(1); }

 private:
  Variable weight_ih_;
  Variable weight_hh_;
  Variable bias_ih_;
  Variable bias_hh_;
};

struct GRUStates {
  Variable states;  ///< [batch, length, hidden_size]: the state after each input; 0 at padding
  Variable last;    ///< [batch, hidden_size]: the state after each row's last real input
};

/// A GRUCell run along a sequence, from left to right.
class GRU : public Module {
 public:
  GRU(Index input_size, Index hidden_size, Rng& rng);

  /// Positions where `real` is false are padding: the state passes them unchanged.
  GRUStates operator()(const Variable& x,             // [batch, length, input_size]
                       const Mask& real = {},         // [batch, length]
                       const Variable& initial = {},  // [batch, hidden_size]; zeros if left out
                       Context context = {}) const;

 private:
  GRUCell cell_;
};

}  // namespace heed::nn
