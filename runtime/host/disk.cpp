#include "runtime/host/disk.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "runtime/core/error.hpp"
#include "runtime/core/hash.hpp"

namespace sinoflow::inline runtime {
namespace {

/// More than any run needs, and small enough to add to.
constexpr Bytes unknown_space = Bytes{1} << 60U;

constexpr std::array<unsigned long, 4> local_systems{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                                     OVERLAYFS_SUPER_MAGIC};

Error cannot_ask(const std::filesystem::path& path) {
  if (errno == ENOTDIR) {
    return Error(fmt::format("there can be no folder {}: a part of that path is a file", path.string()),
                 "Check the path, and the order of the arguments.");
  }
  const std::string reason = std::generic_category().message(errno);
  return Error(fmt::format("cannot find the free space at {}: {}", path.string(), reason),
               "Check the path, and your rights to it.");
}

}  // namespace

DiskSpace disk_space(const std::filesystem::path& path) {
  std::filesystem::path existing = path.is_absolute() ? path : "." / path;
  struct stat file {};
  while (::stat(existing.c_str(), &file) != 0) {
    if (errno != ENOENT || !existing.has_parent_path()) throw cannot_ask(path);
    existing = existing.parent_path();
  }
  struct statfs system {};
  if (::statfs(existing.c_str(), &system) != 0) throw cannot_ask(path);

  // ramfs, a tmpfs without a limit and some FUSE file systems report a size of 0.
  return {
      .free = system.f_blocks == 0 ? unknown_space : system.f_bavail * static_cast<Bytes>(system.f_frsize),
      .device = file.st_dev,
      .in_memory = system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC,
      .is_local = std::ranges::count(local_systems, system.f_type) > 0};
}

Bytes space_taken(const std::filesystem::path& path) {
  constexpr Bytes block = 512;
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return 0;
  if (!S_ISDIR(status.st_mode)) return static_cast<Bytes>(status.st_blocks) * block;
  Bytes total = 0;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(path, ignored), end; entry != end; entry.increment(ignored))
    total += space_taken(entry->path());
  return total;
}

std::optional<std::uint64_t> file_stamp(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return stable_hash(fmt::format("{} {} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

}  // namespace sinoflow::inline runtime
