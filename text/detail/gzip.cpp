#include "text/detail/gzip.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <zlib.h>

#include "base/error.hpp"

namespace heed::text::detail {

GzipReader::GzipReader(std::string name)
    : name_(std::move(name)), stream_(std::make_unique<z_stream>()) {
  constexpr int gzip_header = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + gzip_header) != Z_OK) throw std::bad_alloc();
}

GzipReader::~GzipReader() { inflateEnd(stream_.get()); }

void GzipReader::feed(std::string_view bytes) {
  packed_.erase(0, std::exchange(used_, 0));
  packed_ += bytes;
}

std::string GzipReader::take(std::size_t most) {
  std::string bytes(most, '\0');
  stream_->next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream_->avail_out = static_cast<uInt>(most);
  while (stream_->avail_out > 0) {
    if (!inside_member_) {  // some programs pad the file with zeros
      used_ = std::min(packed_.find_first_not_of('\0', used_), packed_.size());
      if (used_ == packed_.size()) break;
      inflateReset(stream_.get());
    }
    const std::size_t offered = packed_.size() - used_;
    stream_->next_in = reinterpret_cast<Bytef*>(packed_.data() + used_);
    stream_->avail_in = static_cast<uInt>(offered);
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    used_ += offered - stream_->avail_in;
    bytes_in_ += offered - stream_->avail_in;
    inside_member_ = status != Z_STREAM_END;
    if (status == Z_BUF_ERROR) break;  // it needs more input
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error("{} is a damaged gzip file ({}); download or compress it again", name_,
                  stream_->msg != nullptr ? stream_->msg : zError(status));
    }
  }
  bytes.resize(most - stream_->avail_out);
  bytes_out_ += bytes.size();
  if (bytes_out_ > std::max(gzip_allowance, max_gzip_ratio * bytes_in_)) {
    throw Error(
        "{} expands to more than {} times its size, which is the limit for gzip; if you trust it, "
        "unpack it with gunzip",
        name_, max_gzip_ratio);
  }
  return bytes;
}

void GzipReader::finish() const {
  if (inside_member_) {
    throw Error("{} is a truncated gzip file: its end is missing; download or compress it again",
                name_);
  }
}

}  // namespace heed::text::detail
