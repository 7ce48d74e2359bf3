#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <span>

#include "formats/storage/descriptor.hpp"
#include "formats/storage/space_reservation.hpp"
#include "formats/storage/write_behind.hpp"
#include "runtime/core/bytes.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// Bytes in memory, and their place in a file.
template <class Byte>
struct FileRun {
  Bytes offset;
  std::span<Byte> bytes;
};

/// Large reads and writes at offsets in an existing file, which leave next to nothing in the page cache:
/// a memory cgroup counts that too. Each is cut into requests that are in flight together, and many threads
/// may read and write at once.
///
/// What is aligned goes by direct I/O, where the file system has it. The rest is flushed behind a window.
class BulkFile {
 public:
  /// A result is synced as it grows, and scratch never.
  enum class Use : std::uint8_t { scratch, result, reading };

  /// Messages call it `name`.
  BulkFile(const std::filesystem::path& path, std::string name, Use use = Use::scratch);

  /// Starts to take the disk space for the file's whole length, where the file system can. It or a later
  /// write throws if there is not enough. Call it before the first write.
  void reserve();

  /// `count` runs of one size. A result in tmpfs goes through mappings, as `IoLimits::mapped_bytes` says.
  void write_runs(std::size_t count, FunctionRef<FileRun<const std::byte>(std::size_t)> run);
  void read_runs(std::size_t count, FunctionRef<FileRun<std::byte>(std::size_t)> run);
  void write(Bytes offset, std::span<const std::byte> bytes);
  void read(Bytes offset, std::span<std::byte> bytes);
  /// In a single request, for a caller that has many in flight itself.
  void write_whole(Bytes offset, std::span<const std::byte> bytes);
  void read_whole(Bytes offset, std::span<std::byte> bytes);

  /// Gives the disk space of a run that is no longer needed back, where the file system can.
  void discard(Bytes offset, Bytes size);
  /// Returns once all is on the disk.
  void sync();

 private:
  /// How much of a request can go by direct I/O.
  Bytes direct_part(Bytes offset, std::span<const std::byte> bytes) const;
  void write_mapped(Bytes offset, std::span<const std::byte> bytes);
  void require_room() const;
  [[noreturn]] void fail(const char* action) const;

  std::string name_;
  Descriptor cached_;
  Descriptor direct_;
  /// Some file systems take the flag, and then refuse the requests.
  std::atomic<bool> refuses_direct_ = false;
  bool is_in_memory_ = false;
  WriteBehind behind_;
  std::optional<EarlySync> early_sync_;
  std::optional<SpaceReservation> reservation_;
};

}  // namespace sinoflow::inline formats
