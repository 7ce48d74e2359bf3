#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "formats/storage/streamed_file.hpp"
#include "formats/storage/write_behind.hpp"

namespace sinoflow::inline formats {

/// Writes many files into a folder that exists, and keeps little of them in the page cache.
class FolderWriter {
 public:
  /// Messages call the folder `shown`.
  FolderWriter(std::filesystem::path folder, std::filesystem::path shown, StreamedFile::Existing existing);

  const std::filesystem::path& folder() const { return folder_; }

  /// Many threads may call these three at once. A name may lead through folders, which are made.
  std::unique_ptr<StreamedFile> create(const std::string& file_name) const;
  /// Takes a file that is complete. The disk is not waited for until several have gathered.
  void add(std::unique_ptr<StreamedFile> file);
  /// Creates and adds a file whose contents are at hand.
  void write(const std::string& file_name, std::span<const std::byte> contents);

  /// From now on it keeps the checksum of each file, seeded with `stable_hash` of the name, until that is
  /// taken.
  void keep_checksums() { keeps_checksums_ = true; }
  std::optional<std::uint64_t> take_checksum(const std::string& file_name);

  /// Makes a symbolic link in a folder that exists. Returns why not: some file systems have none.
  std::error_code link(const std::string& name, const std::filesystem::path& target) const;

  /// Waits until the disk has been given all files. That does not sync them.
  void close();

 private:
  std::filesystem::path folder_;
  std::filesystem::path shown_;
  StreamedFile::Existing existing_;
  EarlySync early_sync_;
  bool keeps_checksums_ = false;

  std::mutex mutex_;
  /// By the names that messages give the files.
  std::map<std::string, std::uint64_t> checksums_;
  std::deque<std::unique_ptr<StreamedFile>> flushing_;
  Bytes cached_ = 0;
};

}  // namespace sinoflow::inline formats
