#pragma once

#include <string_view>

namespace heed {

/// The vector instructions that the kernels use: "avx512", "avx2", "avx" or "baseline". A portable
/// build takes the best that the processor has, or the one that the environment variable
/// HEED_KERNELS names. It is an Error to name one that this build cannot run here.
std::string_view kernels_in_use();

}  // namespace heed
