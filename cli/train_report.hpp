// What a training run tells its user, in words and as curves.
#pragma once

#include <string>
#include <vector>

#include "seq2seq/train.hpp"

namespace heed::cli {

/// The data as it was read, the model and the length of the run, in lines that fit `width` where a
/// user's sentence would not.
std::vector<std::string> plan_report(const seq2seq::TrainSettings& settings,
                                     const seq2seq::TrainPlan& plan, int width);

std::vector<std::string> validation_report(const seq2seq::LogRow& row,
                                           const std::vector<seq2seq::Sample>& samples, int width);

/// The losses and the learning rate against the step, as an SVG image.
std::string curves(const std::vector<seq2seq::LogRow>& log);

}  // namespace heed::cli
