// Tensor, with every operation on it.
#pragma once

#include "tensor/create.hpp"
#include "tensor/elementwise.hpp"
#include "tensor/indexing.hpp"
#include "tensor/matmul.hpp"
#include "tensor/processor.hpp"
#include "tensor/random.hpp"
#include "tensor/reduce.hpp"
#include "tensor/softmax.hpp"
#include "tensor/tensor.hpp"
#include "tensor/views.hpp"
