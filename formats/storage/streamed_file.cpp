#include "formats/storage/streamed_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "formats/storage/write_behind.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats {
namespace {

/// Below this, waiting for the disk costs more than the page cache's copy, unless other streams use the time.
Bytes least_direct_write() { return dirty_bytes_per_stream(); }
/// A larger write is cut into requests that are in flight together.
constexpr Bytes largest_direct_write = 4_MiB;

int create_file(const std::filesystem::path& path, StreamedFile::Existing existing) {
  const io::Wait wait;
  const int if_there = existing == StreamedFile::Existing::refuse ? O_EXCL : O_TRUNC;
  return open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | if_there, 0666);
}

}  // namespace

StreamedFile::StreamedFile(const std::filesystem::path& path, std::string name, Existing existing)
    : name_(std::move(name)), descriptor_(create_file(path, existing)) {
  if (descriptor_ < 0) fail_to_write(name_);
}

StreamedFile::~StreamedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void StreamedFile::append(std::span<const std::byte> bytes) {
  if (checksum_) checksum_->add(bytes);
  const io::Wait wait;
  for (Bytes written = write_directly(bytes); written < bytes.size();) {
    written += write_to_cache(bytes.subspan(written));
  }
}

Bytes StreamedFile::write_directly(std::span<const std::byte> bytes) {
  const bool is_aligned =
      size_ % io_alignment == 0 && reinterpret_cast<std::uintptr_t>(bytes.data()) % io_alignment == 0;
  if (!is_aligned || bytes.size() < least_direct_write() || fcntl(descriptor_, F_SETFL, O_DIRECT) != 0)
    return 0;
  const Bytes size = round_down(bytes.size(), io_alignment);
  // Writes that lengthen a file would take turns.
  const bool is_cut = size > largest_direct_write && io::limits().streams() > 1 &&
                      ftruncate(descriptor_, static_cast<off_t>(size_ + size)) == 0;
  std::atomic<bool> is_whole = true;
  io::for_each_request(1, size, is_cut ? largest_direct_write : size, [&](std::size_t /*run*/, Range part) {
    const io::Wait wait;
    const ssize_t written =
        pwrite(descriptor_, &bytes[part.begin], part.size(), static_cast<off_t>(size_ + part.begin));
    // Some file systems take the flag, and then refuse the request.
    if (written < 0 && errno != EINVAL && errno != EINTR) fail_to_write(name_);
    if (std::cmp_not_equal(written, part.size())) is_whole = false;
  });
  if (fcntl(descriptor_, F_SETFL, 0) != 0) fail_to_write(name_);
  if (!is_whole) return 0;
  size_ += size;
  return size;
}

// At most two windows of a file are dirty or on their way.
Bytes StreamedFile::write_to_cache(std::span<const std::byte> bytes) {
  const Bytes window = dirty_bytes_per_stream();
  const ssize_t written =
      pwrite(descriptor_, bytes.data(), std::min(bytes.size(), window - unsent_), static_cast<off_t>(size_));
  if (written < 0 && errno != EINTR) fail_to_write(name_);
  const auto count = static_cast<Bytes>(std::max<ssize_t>(written, 0));
  size_ += count;
  cached_ += count;
  unsent_ += count;
  if (unsent_ == window) {
    if (!flush_behind(descriptor_)) fail_to_write(name_);
    unsent_ = 0;
    cached_ = window;
  }
  return count;
}

void StreamedFile::start_flush() { flush(SYNC_FILE_RANGE_WRITE); }

void StreamedFile::close() {
  const io::Wait wait;
  flush(SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  // A network file system may report a full disk only now.
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_to_write(name_);
}

void StreamedFile::flush(unsigned stages) {
  unsent_ = 0;
  if (!send_to_disk(descriptor_, stages)) fail_to_write(name_);
}

void fail_to_write(const std::string& name) {
  const int cause = errno;
  const char* hint = cause == ENOSPC || cause == EDQUOT
                         ? "Free some space there, or use a folder on another disk."
                     : cause == EFBIG ? "Raise the limit on a file's size (ulimit -f), or use another disk."
                                      : "Check the folder, and your rights to it.";
  throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(cause)), hint);
}

void check_written(const std::error_code& error, const std::string& name) {
  if (!error) return;
  errno = error.value();
  fail_to_write(name);
}

}  // namespace sinoflow::inline formats
