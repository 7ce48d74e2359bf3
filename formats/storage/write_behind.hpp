#pragma once

#include <filesystem>
#include <future>
#include <mutex>
#include <span>

#include "formats/storage/descriptor.hpp"
#include "runtime/core/bytes.hpp"

// Keeping what is written out of the page cache, which a memory cgroup counts too.
// Each call returns false, with `errno` set, where the disk has failed or is full.

namespace sinoflow::inline formats {

/// Takes a file's dirty pages through these `stages` of sync_file_range.
[[nodiscard]] bool send_to_disk(int descriptor, unsigned stages);

/// Waits for what was sent before, starts sending the rest, and drops what is clean.
[[nodiscard]] bool flush_behind(int descriptor);

/// The most that one stream writes to the page cache before it waits for the disk. All streams together then
/// leave no more there than a run's margin of memory has room for.
Bytes dirty_bytes_per_stream();

/// Flushes one file after each window of bytes. Many threads may use it at once.
class WriteBehind {
 public:
  /// At most two such windows are dirty or on their way to the disk, besides the writes in flight.
  static constexpr Bytes window = 4_MiB;

  /// Writes all of `bytes`, and waits while the disk is two windows behind.
  [[nodiscard]] bool write_whole(int descriptor, Bytes offset, std::span<const std::byte> bytes);
  /// The same, in requests that are in flight together.
  [[nodiscard]] bool write(int descriptor, Bytes offset, std::span<const std::byte> bytes);

 private:
  bool note_written(int descriptor, Bytes size);

  std::mutex mutex_;
  Bytes unflushed_ = 0;
};

/// Syncs a growing file or folder now and then, on a thread of its own. Direct writes stop in the disk's
/// cache, so that the last sync would otherwise keep all cores waiting for the whole result.
///
/// It only saves time: a failure is reported by that last sync too. Many threads may use it at once.
class EarlySync {
 public:
  explicit EarlySync(const std::filesystem::path& path);

  void note_written(Bytes size);

 private:
  /// Its own, since a sync reports each error once for each opening.
  Descriptor descriptor_;
  std::mutex mutex_;
  Bytes unsynced_ = 0;
  std::future<int> syncing_;
};

}  // namespace sinoflow::inline formats
