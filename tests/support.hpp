// What tests in every folder share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <ostream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>
#include <unistd.h>

#include "tensor/error.hpp"

namespace heed::testing {

/// The message of the heed::Error that `action` throws.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error was thrown)";
}

/// A fresh folder that is removed with everything in it.
class TempFolder {
 public:
  TempFolder() {
    std::string name = std::filesystem::temp_directory_path() / "heed-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot create {}", name);
    path_ = std::filesystem::canonical(name);  // on macOS, the temporary folder is behind a link
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Creates the file `name` in this folder.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

inline std::string bytes_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace heed::testing

/// Checks that the expression throws a heed::Error whose message holds `text`.
#define CHECK_ERROR(expression, text)                                                  \
  do {                                                                                 \
    const std::string message_ = heed::testing::error_of([&] { (void)(expression); }); \
    CHECK_MESSAGE(message_.find(text) != std::string::npos, message_);                 \
  } while (false)
