#pragma once

#include <chrono>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "formats/descriptor.hpp"
#include "formats/early_sync.hpp"
#include "formats/folders/streamed_file.hpp"

namespace sinoflow {

/// A folder of files that takes its name only when it is whole, and is removed on destruction otherwise.
/// Until then it is hidden, and locked. The next draft for the same name removes what a killed run left.
class DraftFolder {
 public:
  /// `name` is relative to `parent`, which exists.
  DraftFolder(const std::filesystem::path& parent, const std::string& name);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  /// Many threads may call these three at once. A name may lead through folders, which are made.
  std::unique_ptr<StreamedFile> create(const std::string& file_name) const;
  /// Takes a file that is complete. The disk is not waited for until several have gathered.
  void add(std::unique_ptr<StreamedFile> file);
  /// Creates and adds a file whose contents are at hand.
  void write(const std::string& file_name, std::span<const std::byte> contents);

  /// Makes a symbolic link in a folder that exists. Returns why not: some file systems have none.
  std::error_code link(const std::string& name, const std::filesystem::path& target) const;

  /// Syncs the files, and puts the folder in the place of whatever has its name.
  void publish();

 private:
  void sync_files() const;
  void take_final_name() const;

  std::filesystem::path final_path_;
  std::filesystem::path draft_path_;
  Descriptor lock_;
  std::optional<EarlySync> early_sync_;

  std::mutex mutex_;
  std::deque<std::unique_ptr<StreamedFile>> flushing_;
  Bytes cached_ = 0;
  std::size_t files_ = 0;
  bool is_published_ = false;
};

/// Removes the drafts in `parent` that nobody holds, and in which nothing has been created for `age`.
void sweep_draft_folders(const std::filesystem::path& parent, std::chrono::hours age);

}  // namespace sinoflow
