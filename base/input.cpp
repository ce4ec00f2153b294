#include "base/input.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.hpp"

namespace heed::base {
namespace {

[[noreturn]] void fail_to_read(std::string_view name) {
  const int cause = errno;
  const bool wrong_path = cause == ENOENT || cause == EISDIR || cause == ENOTDIR;
  throw Error("cannot read {}: {}{}", name, std::generic_category().message(cause),
              wrong_path ? "; give the path of a text file" : "");
}

bool wait_for_input(int descriptor, int milliseconds) {
  pollfd input = {.fd = descriptor, .events = POLLIN, .revents = 0};
  return poll(&input, 1, milliseconds) > 0;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_to_read(file.native());
}

InputFile::~InputFile() { close(descriptor_); }

std::string read_some(int descriptor, std::size_t most, std::string_view name) {
  std::string bytes(most, '\0');
  ssize_t count = 0;
  while ((count = read(descriptor, bytes.data(), bytes.size())) < 0) {
    if (errno == EAGAIN) {  // someone else made this input non-blocking
      wait_for_input(descriptor, -1);
    } else if (errno != EINTR) {
      fail_to_read(name);
    }
  }
  bytes.resize(count);
  return bytes;
}

bool can_read(int descriptor) { return wait_for_input(descriptor, 0); }

}  // namespace heed::base
