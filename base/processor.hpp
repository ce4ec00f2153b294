// Processor-specific instructions: spin-wait, and the mode of floating-point arithmetic.
#pragma once

#include <cstdint>

namespace heed::base {

#if defined(__x86_64__)
inline void pause_briefly() { __builtin_ia32_pause(); }
inline std::uint64_t float_mode() { return __builtin_ia32_stmxcsr(); }
inline void set_float_mode(std::uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
inline constexpr std::uint64_t flush_to_zero = 0x8040;  // MXCSR's FTZ and DAZ bits
inline constexpr std::uint64_t rounding_bits = 0x6000;
#elif defined(__aarch64__)
inline void pause_briefly() { asm volatile("yield"); }
inline std::uint64_t float_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void set_float_mode(std::uint64_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
inline constexpr std::uint64_t flush_to_zero = 1 << 24;  // FPCR's FZ bit
inline constexpr std::uint64_t rounding_bits = 3 << 22;
#else
inline void pause_briefly() {}
inline std::uint64_t float_mode() { return 0; }
inline void set_float_mode(std::uint64_t /*mode*/) {}
inline constexpr std::uint64_t flush_to_zero = 0;
inline constexpr std::uint64_t rounding_bits = 0;
#endif

/// The mode in which every kernel computes, on whichever thread. While it lives, this thread rounds
/// to the nearest number, and takes denormal numbers (below 1e-38 in float32) for 0. Gradients and
/// Adam's averages decay into that range, where many processors are tens of times slower.
class FloatMode {
 public:
  FloatMode() {
    if (wanted_ != before_) set_float_mode(wanted_);
  }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode() {
    if (wanted_ != before_) set_float_mode(before_);
  }

 private:
  std::uint64_t before_ = float_mode();
  std::uint64_t wanted_ = (before_ & ~rounding_bits) | flush_to_zero;
};

}  // namespace heed::base
