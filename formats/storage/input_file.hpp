#pragma once

#include <sys/uio.h>

#include <filesystem>
#include <span>

#include "formats/storage/descriptor.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats {

/// A file that is read at offsets. Anything short of the bytes asked for is an `Error`.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  void read(Bytes offset, std::span<std::byte> memory) const;
  /// Deals one run of the file out to `pieces`, which it uses up.
  void read(Bytes offset, std::span<iovec> pieces) const;

  /// Refuses a file that a program holds open for writing, as far as this machine can tell: what it has not
  /// written yet would be missed.
  void require_no_writer() const;

  /// Whether the byte at `offset` is known to be in the page cache.
  bool is_cached(Bytes offset) const;
  /// Starts fetching a run into the page cache, and does not wait.
  void prefetch(Bytes offset, Bytes size) const;
  /// Drops a run from the page cache.
  void forget(Bytes offset, Bytes size) const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

}  // namespace sinoflow::inline formats
