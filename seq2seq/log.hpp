// A run's log, which training/log.hpp describes.
#pragma once

#include "tensor/tensor.hpp"
#include "training/log.hpp"

namespace heed::seq2seq {

using training::LogRow;
using training::read_log;

}  // namespace heed::seq2seq
