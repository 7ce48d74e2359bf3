#include "formats/storage/bulk_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {
namespace {

/// Below this, waiting for the disk costs more than the page cache's copy.
constexpr Bytes least_direct_request = 32_KiB;

int access_for(BulkFile::Use use) { return (use == BulkFile::Use::reading ? O_RDONLY : O_RDWR) | O_CLOEXEC; }

}  // namespace

BulkFile::BulkFile(const std::filesystem::path& path, std::string name, Use use)
    : name_(std::move(name)), cached_(open(path.c_str(), access_for(use))) {
  if (!cached_) fail("open");
  if (use == Use::result) early_sync_.emplace(path);
  direct_ = Descriptor(open(path.c_str(), access_for(use) | O_DIRECT));
  // Reading ahead from the end of one request would fetch the next one twice.
  if (direct_) posix_fadvise(cached_.get(), 0, 0, POSIX_FADV_RANDOM);
}

void BulkFile::reserve() {
  const off_t length = lseek(cached_.get(), 0, SEEK_END);
  while (fallocate(cached_.get(), 0, 0, length) != 0) {
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) fail("make room for");
    if (errno != EINTR) return;
  }
}

Bytes BulkFile::direct_part(Bytes offset, std::span<const std::byte> bytes) const {
  const bool is_aligned =
      offset % io_alignment == 0 && reinterpret_cast<std::uintptr_t>(bytes.data()) % io_alignment == 0;
  return direct_ && is_aligned && bytes.size() >= least_direct_request
             ? round_down(bytes.size(), io_alignment)
             : 0;
}

void BulkFile::write(Bytes offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const Bytes direct = direct_part(offset, bytes);
    const ssize_t written =
        direct > 0 ? pwrite(direct_.get(), bytes.data(), direct, static_cast<off_t>(offset))
                   : pwrite(cached_.get(), bytes.data(), std::min(bytes.size(), WriteBehind::window),
                            static_cast<off_t>(offset));
    if (written < 0 && errno == EINVAL && direct > 0) {
      direct_ = {};  // Some file systems take the flag, and then refuse the requests.
    } else if (written < 0 && errno != EINTR) {
      fail("write");
    } else if (written > 0) {
      offset += written;
      bytes = bytes.subspan(written);
      if (early_sync_) early_sync_->note_written(written);
      // A short write dirties whole pages.
      if (direct == 0 && !behind_.note_written(cached_.get(), written + io_alignment)) fail("write");
    }
  }
}

void BulkFile::read(Bytes offset, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const Bytes direct = direct_part(offset, bytes);
    const ssize_t got = pread(direct > 0 ? direct_.get() : cached_.get(), bytes.data(),
                              direct > 0 ? direct : bytes.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINVAL && direct > 0) {
      direct_ = {};
    } else if (got < 0 && errno != EINTR) {
      fail("read");
    } else if (got == 0) {
      throw Error(fmt::format("cannot read {}: it has been cut short", name_),
                  "Keep other programs away from it.");
    } else if (got > 0) {
      offset += got;
      bytes = bytes.subspan(got);
    }
  }
}

void BulkFile::discard(Bytes offset, Bytes size) {
  fallocate(cached_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

void BulkFile::sync() {
  if (fdatasync(cached_.get()) != 0 && errno != EINVAL) fail("write");
}

void BulkFile::fail(const char* action) const {
  const int cause = errno;
  throw Error(
      fmt::format("cannot {} {}: {}", action, name_, std::generic_category().message(cause)),
      cause == ENOSPC || cause == EDQUOT ? "Free some space there, or use a folder on another disk." : "");
}

}  // namespace sinoflow::inline formats
