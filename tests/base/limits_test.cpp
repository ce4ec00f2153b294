#include "base/limits.hpp"

#include <cmath>
#include <map>

#include "tests/support.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

/// A root folder with these files in it, as a container would show them.
class FakeSystem : public TempFolder {
 public:
  explicit FakeSystem(const std::map<std::string, std::string>& files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((*this / name).parent_path());
      write(name, text);
    }
  }
};

}  // namespace

TEST_CASE("a container's CPU quota is read from cgroup version 2, the strictest group deciding") {
  const FakeSystem docker(
      {{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "150000 100000\n"}});
  CHECK(base::container_processors(docker.path()) == 1.5);
  const FakeSystem nested({{"proc/self/cgroup", "0::/pod/job/step\n"},
                           {"sys/fs/cgroup/pod/cpu.max", "400000 100000\n"},
                           {"sys/fs/cgroup/pod/job/cpu.max", "100000 50000\n"},
                           {"sys/fs/cgroup/pod/job/step/cpu.max", "max 100000\n"}});
  CHECK(base::container_processors(nested.path()) == 2);
}

TEST_CASE("cgroup version 1 is read too, where the container's own group appears as the top one") {
  const FakeSystem old(
      {{"proc/self/cgroup", "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"},
       {"sys/fs/cgroup/memory/memory.stat", "rss 7\ntotal_rss 1000\n"}});
  CHECK(base::container_processors(old.path()) == 3);
  CHECK(base::container_memory(old.path()) == 4000);
}

TEST_CASE("a container leaves its memory limit less what its programs use") {
  const FakeSystem system({{"proc/self/cgroup", "0::/job\n"},
                           {"sys/fs/cgroup/job/memory.max", "9000\n"},
                           {"sys/fs/cgroup/job/memory.stat", "anon 2000\nfile 6000\n"}});
  CHECK(base::container_memory(system.path()) == 7000);
}

TEST_CASE("with no quota, no cgroups or files that make no sense, there is no limit") {
  for (const char* quota : {"max 100000\n", "", "0 0\n", "-1 100000\n", "100000\n"}) {
    const FakeSystem system({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", quota}});
    CHECK(std::isinf(base::container_processors(system.path())));
  }
  const TempFolder not_linux;
  CHECK(std::isinf(base::container_processors(not_linux.path())));
  CHECK(std::isinf(base::container_memory(not_linux.path())));
  CHECK(base::usable_processors() >= 1);
}
