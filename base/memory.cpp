#include "base/memory.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include <sys/resource.h>
#include <unistd.h>

#include "base/error.hpp"

namespace heed::base {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number after the word `label` in one of Linux's status files; with no label, the first one.
std::optional<double> number_in(const fs::path& file, std::string_view label = "") {
  std::ifstream stream(file);
  std::string word;
  while (word != label && stream >> word) continue;
  double number = 0;
  return stream >> number ? std::optional(number) : std::nullopt;
}

double left_in_machine() {
  if (const auto kilobytes = number_in("/proc/meminfo", "MemAvailable:")) {
    return 1024 * (*kilobytes + number_in("/proc/meminfo", "SwapFree:").value_or(0));
  }
  const double pages = sysconf(_SC_PHYS_PAGES);  // other systems say only how much there is in all
  return pages > 0 ? pages * sysconf(_SC_PAGESIZE) : unlimited;
}

/// A container's limit is that of the process's control group, or of one above it.
double left_in_container() {
  std::ifstream groups("/proc/self/cgroup");
  std::string line;
  while (std::getline(groups, line) && !line.starts_with("0::/")) continue;
  if (!groups) return unlimited;
  double left = unlimited;
  for (fs::path group = line.substr(4);; group = group.parent_path()) {
    const fs::path folder = "/sys/fs/cgroup" / group;
    if (const auto limit = number_in(folder / "memory.max")) {
      left = std::min(left, *limit - number_in(folder / "memory.stat", "anon").value_or(0));
    }
    if (!group.has_relative_path()) return left;
  }
}

/// `used` is the line of /proc/self/status that counts towards the limit.
double left_under_ulimit(int resource, std::string_view used) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return limit.rlim_cur - 1024 * number_in("/proc/self/status", used).value_or(0);
}

std::string readable(double bytes) {
  if (bytes < 1e9) return fmt::format("{:.0f} MB", bytes / 1e6);
  return fmt::format(fmt::runtime(bytes < 1e15 ? "{:.1f} GB" : "{:.2g} GB"), bytes / 1e9);
}

}  // namespace

double available_memory() {
  return std::max(0.0, std::min({left_in_machine(), left_in_container(),
                                 left_under_ulimit(RLIMIT_AS, "VmSize:"),
                                 left_under_ulimit(RLIMIT_DATA, "VmData:")}));
}

void require_memory(double bytes, std::string_view work, std::string_view remedy) {
  const double available = available_memory();
  if (bytes <= available) return;
  throw Error("{} needs about {} of memory, but only {} is available; {}", work, readable(bytes),
              readable(available), remedy);
}

}  // namespace heed::base
