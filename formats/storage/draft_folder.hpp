#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <vector>

#include "formats/storage/descriptor.hpp"
#include "formats/storage/folder_writer.hpp"

namespace sinoflow::inline formats {

/// A folder of files that takes its name only when it is whole, and is removed on destruction otherwise.
/// Until then it is hidden, and locked. The next draft for the same name removes what a killed run left.
class DraftFolder {
 public:
  /// `name` is relative to `parent`, which exists.
  DraftFolder(const std::filesystem::path& parent, const std::string& name);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  FolderWriter& files() { return files_.value(); }

  /// Syncs the files, and puts the folder in the place of whatever has its name. What is `kept` of
  /// that moves into it.
  void publish(const std::vector<std::filesystem::path>& kept = {});

 private:
  std::filesystem::path final_path_;
  std::filesystem::path draft_path_;
  Descriptor lock_;
  std::optional<FolderWriter> files_;
};

/// Removes the drafts in `parent` that nobody holds, and in which nothing has been created for `age`.
void sweep_draft_folders(const std::filesystem::path& parent, std::chrono::hours age);

}  // namespace sinoflow::inline formats
