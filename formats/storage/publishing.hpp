// The last steps of a result: on to the disk, and then under its name.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

namespace sinoflow::inline formats {

/// Of a file or a folder. False, with `errno` set, on a failure.
[[nodiscard]] bool sync_path(const std::filesystem::path& path);

/// Files below one root, to be synced together with the folders that lead to them.
class SyncBatch {
 public:
  /// Messages call the root `shown`.
  SyncBatch(std::filesystem::path root, std::filesystem::path shown)
      : root_(std::move(root)), shown_(std::move(shown)) {}

  void add(std::filesystem::path file);
  void add_all();
  void sync() const;

 private:
  bool is_full() const;

  std::filesystem::path root_;
  std::filesystem::path shown_;
  std::set<std::filesystem::path> paths_;
};

/// Puts a file or a folder in the place of whatever has the final name, and makes the folders above that.
/// An old folder ends up at `fresh` or at `aside`, for the caller to remove. What is `kept` of it, by
/// relative paths, moves into the new one.
void give_final_name(const std::filesystem::path& fresh, const std::filesystem::path& final_path,
                     const std::filesystem::path& aside, const std::vector<std::filesystem::path>& kept);

}  // namespace sinoflow::inline formats
