// From another encoding to UTF-8, with iconv.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace heed::text::detail {

class Converter {
 public:
  /// Nothing if the system knows no encoding of this name.
  static std::optional<Converter> find(const std::string& name);
  /// The same, but an unknown name is an Error.
  static Converter named(const std::string& name);

  const std::string& name() const { return name_; }
  /// Whether a line ends with the same byte as in ASCII, so that lines can be cut before they are
  /// converted. In UTF-16 and UTF-32 it does not.
  bool has_ascii_line_ends() const { return line_end_ == "\n"; }

  /// Converts and removes the whole characters that `bytes` starts with. What is no character in
  /// this encoding becomes 0xFF, which is not UTF-8.
  std::string take(std::string& bytes);
  /// The same for a text that is complete.
  std::string convert(std::string_view bytes);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Converter(const std::string& from, const std::string& to);

  std::string name_;
  Handle handle_;
  std::string line_end_ = "\n";
};

}  // namespace heed::text::detail
