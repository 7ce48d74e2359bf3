#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "formats/storage/descriptor.hpp"
#include "formats/storage/write_behind.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats {

/// Large reads and writes at offsets in an existing file, which leave next to nothing in the page cache:
/// a memory cgroup counts that too. One thread at a time uses it.
///
/// What is aligned goes by direct I/O, where the file system has it. The rest is flushed behind a window.
class BulkFile {
 public:
  /// A result is synced as it grows, and scratch never.
  enum class Use : std::uint8_t { scratch, result, reading };

  /// Messages call it `name`.
  BulkFile(const std::filesystem::path& path, std::string name, Use use = Use::scratch);

  /// Takes the disk space for the file's whole length now, where the file system can.
  void reserve();
  void write(Bytes offset, std::span<const std::byte> bytes);
  void read(Bytes offset, std::span<std::byte> bytes);
  /// Gives the disk space of a run that is no longer needed back, where the file system can.
  void discard(Bytes offset, Bytes size);
  /// Returns once all is on the disk.
  void sync();

 private:
  /// How much of a request can go by direct I/O.
  Bytes direct_part(Bytes offset, std::span<const std::byte> bytes) const;
  [[noreturn]] void fail(const char* action) const;

  std::string name_;
  Descriptor cached_;
  Descriptor direct_;
  WriteBehind behind_;
  std::optional<EarlySync> early_sync_;
};

}  // namespace sinoflow::inline formats
