#pragma once

namespace heed::detail {

/// Without gradients, fused::linear keeps a second copy of its weight, laid out for speed. While
/// one of these is `active` on this thread, it does not. The results have the same bits.
class [[nodiscard]] NoPackedWeights {
 public:
  explicit NoPackedWeights(bool active) : before_(any_) { any_ = any_ || active; }
  NoPackedWeights(const NoPackedWeights&) = delete;
  NoPackedWeights& operator=(const NoPackedWeights&) = delete;
  ~NoPackedWeights() { any_ = before_; }

  static bool is_active() { return any_; }

 private:
  static inline thread_local bool any_ = false;
  bool before_;
};

}  // namespace heed::detail
