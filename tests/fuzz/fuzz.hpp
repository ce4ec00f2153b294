// What the fuzz targets share. A reader may refuse its input with a heed::Error. Any other
// exception, a sanitizer's report, a hang or a broken promise is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "tensor/error.hpp"

namespace heed::testing {

inline std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

/// What `read` returns, or nothing if it refuses.
template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

inline void promise(bool kept, const char* claim) {
  if (kept) return;
  std::fprintf(stderr, "broken promise: %s\n", claim);
  std::abort();
}

}  // namespace heed::testing
