#pragma once

#include <filesystem>

#include "formats/descriptor.hpp"

namespace sinoflow {

/// An empty file under a new name, which is removed on destruction unless it has been given its final name.
/// It is locked meanwhile, so that other runs can tell it from one whose owner was killed.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& folder);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::filesystem::path& path() const { return path_; }

  /// In one step, replacing any file of that name. The caller has synced the contents.
  void publish_as(const std::filesystem::path& final_path);

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

/// Removes the temporary files that killed runs have left in `folder`.
void sweep_temporary_files(const std::filesystem::path& folder);

}  // namespace sinoflow
