// Reading bytes as they arrive, from a file, a pipe or a terminal.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace heed::base {

inline constexpr int standard_input = 0;

/// A file that is open for reading, for as long as this lives.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& file);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Waits for bytes, and returns up to `most` of them; none at the end. `name` is for errors.
std::string read_some(int descriptor, std::size_t most, std::string_view name);

/// Whether read_some would return without waiting.
bool can_read(int descriptor);

}  // namespace heed::base
