#include "formats/storage/write_behind.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace sinoflow::inline formats {

bool send_to_disk(int descriptor, unsigned stages) {
  if (sync_file_range(descriptor, 0, 0, stages) == 0) return true;
  if (errno == EIO || errno == ENOSPC || errno == EDQUOT) return false;
  // Some sandboxes lack the call.
  return fdatasync(descriptor) == 0 || errno == EINVAL;
}

bool flush_behind(int descriptor) {
  if (!send_to_disk(descriptor, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE)) return false;
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
  return true;
}

bool WriteBehind::note_written(int descriptor, Bytes size) {
  const std::lock_guard guard(mutex_);
  unflushed_ += size;
  if (unflushed_ < window) return true;
  unflushed_ = 0;
  return flush_behind(descriptor);
}

bool WriteBehind::write(int descriptor, Bytes offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done =
        pwrite(descriptor, bytes.data(), std::min(bytes.size(), window), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0 || !note_written(descriptor, done)) return false;
    offset += done;
    bytes = bytes.subspan(done);
  }
  return true;
}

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

}  // namespace sinoflow::inline formats
