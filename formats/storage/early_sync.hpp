#pragma once

#include <filesystem>
#include <future>
#include <mutex>

#include "formats/storage/descriptor.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
