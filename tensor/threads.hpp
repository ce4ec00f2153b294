#pragma once

namespace heed {

/// Sets how many threads an operation may use. Results are the same, bit for bit, for any count.
void set_num_threads(int count);

/// At first, the number of processors that this program may run on, or its container's CPU quota
/// (rounded up) if that is less.
int get_num_threads();

}  // namespace heed
