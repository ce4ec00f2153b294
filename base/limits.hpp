// How much of the machine this process may use. A container's limits are those of its Linux control
// group (cgroup, version 1 or 2), or of a group above it.
#pragma once

#include <filesystem>

namespace heed::base {

/// The processors that this process may run on, or its container's CPU quota if that is less.
int usable_processors();

/// The container's quota in processors, and the bytes of memory that it leaves. Each is infinite if
/// there is no limit. Tests give another `root`, with a proc/ and a sys/ of their own.
double container_processors(const std::filesystem::path& root = "/");
double container_memory(const std::filesystem::path& root = "/");

/// The bytes that the machine has free, or that `ulimit -v` and `-d` leave if that is less.
double process_memory();

}  // namespace heed::base
