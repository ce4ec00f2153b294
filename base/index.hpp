#pragma once

#include <cstdint>

namespace heed {

/// A size, or a position along an axis.
using Index = std::int64_t;

}  // namespace heed
