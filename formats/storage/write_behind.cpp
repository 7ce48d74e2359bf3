#include "formats/storage/write_behind.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>

#include "runtime/core/io_pool.hpp"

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

Bytes dirty_bytes_per_stream() {
  return std::clamp<Bytes>(std::bit_floor(4_MiB / io::limits().streams()), 64_KiB, 512_KiB);
}

bool WriteBehind::note_written(int descriptor, Bytes size) {
  const std::lock_guard guard(mutex_);
  unflushed_ += size;
  if (unflushed_ < window) return true;
  unflushed_ = 0;
  return flush_behind(descriptor);
}

bool WriteBehind::write_whole(int descriptor, Bytes offset, std::span<const std::byte> bytes) {
  const io::Wait wait;
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor, bytes.data(), std::min(bytes.size(), dirty_bytes_per_stream()),
                                static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    // A short write dirties whole pages.
    if (done <= 0 || !note_written(descriptor, done + io_alignment)) return false;
    offset += done;
    bytes = bytes.subspan(done);
  }
  return true;
}

bool WriteBehind::write(int descriptor, Bytes offset, std::span<const std::byte> bytes) {
  std::atomic<int> error = 0;
  io::for_each_request(1, bytes.size(), io::request_size(bytes.size()), [&](std::size_t /*run*/, Range part) {
    if (error == 0 && !write_whole(descriptor, offset + part.begin, bytes.subspan(part.begin, part.size())))
      error = errno;
  });
  errno = error;
  return error == 0;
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
