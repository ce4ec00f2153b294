#include "base/random_access_file.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"

namespace heed::base {
namespace {

[[noreturn]] void refuse_to_read(const std::string& name, int cause) {
  throw Error("cannot read {}: {}", name, std::generic_category().message(cause));
}

}  // namespace

// Without O_NONBLOCK, opening a pipe by mistake would wait for ever.
RandomAccessFile::RandomAccessFile(const std::filesystem::path& file)
    : name_(file.string()), descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse_to_read(name_, errno);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw Error("cannot read {}: it is not a regular file", name_);
  }
  size_ = status.st_size;
}

RandomAccessFile::~RandomAccessFile() { close(descriptor_); }

void RandomAccessFile::read(Index offset, std::span<char> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = pread(descriptor_, &bytes[done], bytes.size() - done,
                              static_cast<off_t>(offset + static_cast<Index>(done)));
    if (got < 0 && errno != EINTR) refuse_to_read(name_, errno);
    if (got == 0) throw Error("{} was cut short while it was being read", name_);
    if (got > 0) done += got;
  }
}

}  // namespace heed::base
