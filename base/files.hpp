// Reading and writing whole files. Every error names the file and the system's reason.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace heed::base {

/// The bytes of a file (or pipe), which is refused if it has more than `max_bytes`.
std::string read_file(const std::filesystem::path& file, std::size_t max_bytes);

/// Writes beside `file`, syncs, and renames: after a crash or a full disk, the file is either as it
/// was or complete. It keeps its permissions. A device or pipe, such as /dev/stdout, is written
/// directly.
void write_file(const std::filesystem::path& file, std::string_view bytes);

/// Makes the names in a folder, as they are now, survive a power cut.
void sync_folder(const std::filesystem::path& folder);

}  // namespace heed::base
