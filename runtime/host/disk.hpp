#pragma once

#include <cstdint>
#include <filesystem>

#include "runtime/core/bytes.hpp"

namespace sinoflow {

struct DiskSpace {
  /// What a user without privileges may still write, quotas aside. Huge where the file system does not say.
  Bytes free = 0;
  /// The same for two paths on one file system.
  std::uint64_t device = 0;
  /// True for tmpfs and ramfs, whose files take memory.
  bool in_memory = false;
};

/// Of the file system that `path` is on, or would be on if it were made. Throws Error.
DiskSpace disk_space(const std::filesystem::path& path);

}  // namespace sinoflow
