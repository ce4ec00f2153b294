// The one exception type, and the module path that it adds to its message.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace heed {

/// Says which operation failed, what it got and what it needed. Thrown inside a model, it ends
/// with a line such as "  in decoder.layers.1.cross_attention".
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message);

  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : Error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// While it lives, errors on this thread name `path` as their place. The path must outlive it.
class [[nodiscard]] Scope {
 public:
  explicit Scope(std::string_view path);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  /// The path of the innermost scope, or nothing.
  static std::string_view current();

 private:
  std::string_view outer_;
};

}  // namespace heed
