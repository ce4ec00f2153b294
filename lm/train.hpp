// Training a language model from scratch, or fine-tuning one: the run of `heed train --text`.
//
//   lm::TrainSettings settings{.text = {"book.txt"}};
//   settings.run.out = "runs/book";
//   const lm::Model model = lm::train(settings, training::terminal()).model;
#pragma once

#include "lm/model.hpp"
#include "lm/settings.hpp"
#include "training/run.hpp"

namespace heed::lm {

struct TrainResult {
  Model model;  ///< with the weights that the run's folder holds
  training::Result run;
};

/// training::run describes the folder, the callbacks and resuming. `run.init` may be any name that
/// find_model() knows.
TrainResult train(TrainSettings settings, const training::Callbacks& callbacks = {});

}  // namespace heed::lm
