#pragma once

#include <string>

#include "nn/multi_head_attention.hpp"

namespace heed::detail {

/// Adds what one attention computed to the context's trace, if it has one, under a module's path.
void trace_heads(const std::string& path, const Variable& queries, const nn::KeysValues& memory,
                 const nn::Mask& visible, const nn::Attended& heads, nn::Context context);

}  // namespace heed::detail
