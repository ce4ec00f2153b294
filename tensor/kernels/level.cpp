#include "tensor/kernels/level.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <string>
#include <vector>

#include "tensor/error.hpp"
#include "tensor/kernels/instructions.hpp"
#include "tensor/processor.hpp"

namespace heed::kernels {
namespace {

std::string_view name_of(Level level) {
  constexpr std::array names = {"baseline", "avx", "avx2", "avx512"};
  return names.at(static_cast<std::size_t>(level));
}

/// The levels that can run here, with the best last.
std::vector<Level> usable_levels() {
#ifdef HEED_DISPATCHES
  __builtin_cpu_init();  // since a user's static object may compute before main() has begun
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return {Level::baseline};
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return {Level::baseline, Level::avx2, Level::avx512};
  }
  return {Level::baseline, Level::avx2};
#elif HEED_VECTOR_BYTES == 64
  return {Level::avx512};
#elif defined(__AVX2__)
  return {Level::avx2};
#elif HEED_VECTOR_BYTES == 32
  return {Level::avx};
#else
  return {Level::baseline};
#endif
}

Level choose_level() {
  const std::vector<Level> usable = usable_levels();
  const char* const wanted = std::getenv("HEED_KERNELS");
  if (wanted == nullptr || *wanted == '\0') return usable.back();
  std::string names;
  for (const Level level : usable) {
    if (name_of(level) == wanted) return level;
    names.append(names.empty() ? "" : ", ").append(name_of(level));
  }
  throw Error("HEED_KERNELS is \"{:.40}\", but this build on this processor has only: {}", wanted,
              names);
}

}  // namespace

Level level_in_use() {
  static std::atomic<int> chosen = -1;  // it needs no lock, which a fork() could leave held
  if (chosen < 0) chosen = static_cast<int>(choose_level());
  return static_cast<Level>(chosen.load());
}

}  // namespace heed::kernels

std::string_view heed::kernels_in_use() { return kernels::name_of(kernels::level_in_use()); }
