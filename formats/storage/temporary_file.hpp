#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <set>
#include <string>

#include "formats/storage/descriptor.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// An empty file under a new name, which is removed on destruction unless it has been given its final name.
/// It is locked meanwhile, so that other runs can tell it from one whose owner was killed.
class TemporaryFile {
 public:
  /// What will be published follows the umask. Scratch data often lie in a shared folder, and are private.
  enum class Use : std::uint8_t { result, scratch };

  explicit TemporaryFile(const std::filesystem::path& folder, Use use = Use::result);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::filesystem::path& path() const { return path_; }

  /// Returns once all that was written to it is on the disk.
  void sync() const;
  /// From now on it stays, as if its owner had been killed.
  void leave() { is_left_ = true; }

  /// In one step, replacing any file of that name. The caller has synced the contents.
  void publish_as(const std::filesystem::path& final_path);

 private:
  std::filesystem::path path_;
  Descriptor lock_;
  bool is_left_ = false;
};

/// Writes a small file, syncs it, and gives it its final name in one step.
void write_whole_file(const std::filesystem::path& path, std::string_view contents);
void write_whole_file(const std::filesystem::path& path, FunctionRef<void(std::ostream&)> write);

bool is_temporary_file(const std::filesystem::path& path);

/// Removes the temporary files that killed runs have left in `folder`, but for those with the `spared` names.
void sweep_temporary_files(const std::filesystem::path& folder, const std::set<std::string>& spared = {});

}  // namespace sinoflow::inline formats
