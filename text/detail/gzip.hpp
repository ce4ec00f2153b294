// Unpacks gzip with zlib, a piece at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace heed::text::detail {

inline constexpr std::string_view gzip_signature = "\x1F\x8B";

/// Text shrinks to about a third, and XML to a tenth. A small file that grows by far more would
/// fill the memory, so it is refused once it is past the allowance.
inline constexpr std::uint64_t max_gzip_ratio = 100;
inline constexpr std::uint64_t gzip_allowance = 16 << 20;

class GzipReader {
 public:
  /// `name` is for errors.
  explicit GzipReader(std::string name);
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader();

  void feed(std::string_view bytes);
  /// Up to `most` unpacked bytes; none if it must be fed first. Members that follow one another,
  /// as after `cat a.gz b.gz`, are one text.
  std::string take(std::size_t most);
  /// Call this after the last take(). It is an Error if the input stopped inside a member.
  void finish() const;

 private:
  std::string name_;
  std::unique_ptr<z_stream_s> stream_;
  std::string packed_;
  std::size_t used_ = 0;  // of packed_
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
  bool inside_member_ = true;
};

}  // namespace heed::text::detail
