#include "formats/storage/early_sync.hpp"

#include <fcntl.h>

namespace sinoflow {

EarlySync::EarlySync(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

void EarlySync::note_written(Bytes size) {
  constexpr Bytes between_syncs = 64_MiB;
  const std::lock_guard guard(mutex_);
  unsynced_ += size;
  if (unsynced_ < between_syncs) return;
  if (syncing_.valid() && syncing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  unsynced_ = 0;
  // Where no thread is to be had, it is deferred for ever.
  syncing_ = std::async(std::launch::async | std::launch::deferred, fdatasync, descriptor_.get());
}

}  // namespace sinoflow
