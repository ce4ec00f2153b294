// Which vector instructions the kernels use.
#pragma once

namespace heed::kernels {

/// The baseline has vectors of 16 bytes: SSE on x86-64, and NEON on Arm.
enum class Level { baseline, avx, avx2, avx512 };

/// The best level that both this build and this processor have, unless HEED_KERNELS names another.
Level level_in_use();

}  // namespace heed::kernels
