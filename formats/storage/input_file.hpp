#pragma once

#include <sys/uio.h>

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "formats/storage/descriptor.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats {

/// A file that is read at offsets. Anything short of the bytes asked for is an `Error`.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  /// What is not in the page cache is fetched in requests that are in flight together.
  void read(Bytes offset, std::span<std::byte> memory) const;
  /// Deals one run of the file out to `pieces`, which it uses up. Returns whether it had to wait for it.
  bool read(Bytes offset, std::span<iovec> pieces) const;

  /// Refuses a file that a program holds open for writing, as far as this machine can tell: what it has not
  /// written yet would be missed.
  void require_no_writer() const;
  bool has_writer() const;

  /// Drops a run from the page cache.
  void forget(Bytes offset, Bytes size) const;

 private:
  /// As far as it can without waiting. Returns how many bytes that were.
  Bytes read_cached(Bytes offset, std::span<iovec>& pieces) const;
  void fetch(Bytes offset, std::span<iovec> pieces) const;

  std::filesystem::path path_;
  Descriptor descriptor_;
};

/// While it lives, `require_no_writer` lets this thread open files that are being written.
class WritersAllowed {
 public:
  WritersAllowed();
  WritersAllowed(const WritersAllowed&) = delete;
  WritersAllowed& operator=(const WritersAllowed&) = delete;
  ~WritersAllowed();
};

/// The file that each lane of a loop has read last, which stays open for its next task.
class LaneFiles {
 public:
  explicit LaneFiles(std::size_t lanes) : files_(lanes) {}

  const InputFile& open(std::size_t lane, const std::string& path) {
    std::optional<InputFile>& file = files_[lane];
    return file && file->path().native() == path ? *file : file.emplace(path);
  }

 private:
  std::vector<std::optional<InputFile>> files_;
};

}  // namespace sinoflow::inline formats
