// Refusing work that cannot fit, before the system ends the program for trying.
#pragma once

#include <string_view>

namespace heed::base {

/// How many more bytes this process can use: the least of what the machine, its container and
/// `ulimit -v` or `-d` leave. Sizes are doubles because an absurd request must not overflow.
double available_memory();

/// Throws "<work> needs about 3.2 GB of memory, but only 1.5 GB is available; <remedy>".
void require_memory(double bytes, std::string_view work, std::string_view remedy);

}  // namespace heed::base
