// Reading parts of a large file, without holding the rest.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "base/index.hpp"

namespace heed::base {

/// A regular file that stays open while this lives. Threads may read from it at once. Every error
/// names the file.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(const std::filesystem::path& file);
  RandomAccessFile(const RandomAccessFile&) = delete;
  RandomAccessFile& operator=(const RandomAccessFile&) = delete;
  ~RandomAccessFile();

  /// In bytes, when it was opened.
  Index size() const { return size_; }
  /// Fills `bytes`, from `offset` on.
  void read(Index offset, std::span<char> bytes) const;

 private:
  std::string name_;
  int descriptor_;
  Index size_ = 0;
};

}  // namespace heed::base
