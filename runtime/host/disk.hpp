#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

struct DiskSpace {
  /// What a user without privileges may still write, quotas aside. Huge where the file system does not say.
  Bytes free = 0;
  /// The same for two paths on one file system.
  std::uint64_t device = 0;
  /// True for tmpfs and ramfs, whose files take memory.
  bool in_memory = false;
  /// True for the usual file systems of a machine's own disks.
  bool is_local = false;
};

/// Of the file system that `path` is on, or would be on if it were made. Throws Error.
DiskSpace disk_space(const std::filesystem::path& path);

/// What a file, or all files in a folder, take on their disk. 0 where there is none.
Bytes space_taken(const std::filesystem::path& path);

/// It changes with a file's size and with the time of its last change. Nothing where there is no such file.
std::optional<std::uint64_t> file_stamp(const std::filesystem::path& path);

}  // namespace sinoflow::inline runtime
