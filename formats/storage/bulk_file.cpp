#include "formats/storage/bulk_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/core/mapping.hpp"
#include "runtime/host/disk.hpp"

namespace sinoflow::inline formats {
namespace {

/// Below this, waiting for the disk costs more than the page cache's copy.
constexpr Bytes least_direct_request = 32_KiB;

int access_for(BulkFile::Use use) { return (use == BulkFile::Use::reading ? O_RDONLY : O_RDWR) | O_CLOEXEC; }

}  // namespace

BulkFile::BulkFile(const std::filesystem::path& path, std::string name, Use use)
    : name_(std::move(name)), cached_(open(path.c_str(), access_for(use))) {
  if (!cached_) fail("open");
  is_in_memory_ = use == Use::result && disk_space(path).in_memory;
  if (is_in_memory_) return;
  if (use == Use::result) early_sync_.emplace(path);
  direct_ = Descriptor(open(path.c_str(), access_for(use) | O_DIRECT));
  // Reading ahead from the end of one request would fetch the next one twice.
  if (direct_) posix_fadvise(cached_.get(), 0, 0, POSIX_FADV_RANDOM);
}

void BulkFile::reserve() {
  reservation_.emplace(cached_.get(), std::max<off_t>(lseek(cached_.get(), 0, SEEK_END), 0));
  require_room();
}

void BulkFile::require_room() const {
  if (!reservation_ || !is_lack_of_room(reservation_->error())) return;
  errno = reservation_->error();
  fail("make room for");
}

Bytes BulkFile::direct_part(Bytes offset, std::span<const std::byte> bytes) const {
  const bool is_aligned =
      offset % io_alignment == 0 && reinterpret_cast<std::uintptr_t>(bytes.data()) % io_alignment == 0;
  return direct_ && !refuses_direct_ && is_aligned && bytes.size() >= least_direct_request
             ? round_down(bytes.size(), io_alignment)
             : 0;
}

void BulkFile::write_runs(std::size_t count, FunctionRef<FileRun<const std::byte>(std::size_t)> run) {
  if (count == 0) return;
  const Bytes size = run(0).bytes.size();
  const IoLimits limits = io::limits();
  if (!is_in_memory_ || limits.mapped_bytes(size) == 0) {
    return io::for_each_request(
        count, size, io::request_size(count * size), [&](std::size_t index, Range part) {
          write_whole(run(index).offset + part.begin, run(index).bytes.subspan(part.begin, part.size()));
        });
  }
  const std::size_t parts = divide_up(size, IoLimits::largest_mapping);
  const Bytes largest = round_up(divide_up(size, parts), page_size());
  io::for_each(count * parts, limits.mappings, [&](std::size_t task, std::size_t /*lane*/) {
    const auto [offset, bytes] = run(task / parts);
    const Range part = Range{0, size}.piece(task % parts * largest, largest);
    write_mapped(offset + part.begin, bytes.subspan(part.begin, part.size()));
  });
}

void BulkFile::read_runs(std::size_t count, FunctionRef<FileRun<std::byte>(std::size_t)> run) {
  const Bytes size = count == 0 ? 0 : run(0).bytes.size();
  io::for_each_request(count, size, io::request_size(count * size), [&](std::size_t index, Range part) {
    read_whole(run(index).offset + part.begin, run(index).bytes.subspan(part.begin, part.size()));
  });
}

void BulkFile::write(Bytes offset, std::span<const std::byte> bytes) {
  io::for_each_request(1, bytes.size(), io::request_size(bytes.size()), [&](std::size_t /*run*/, Range part) {
    write_whole(offset + part.begin, bytes.subspan(part.begin, part.size()));
  });
}

void BulkFile::read(Bytes offset, std::span<std::byte> bytes) {
  read_runs(1, [&](std::size_t /*run*/) { return FileRun<std::byte>{offset, bytes}; });
}

// The file's lock lets one `pwrite` through at a time, but no page fault takes it. The space must be there
// first: on a full disk a fault would be a SIGBUS.
void BulkFile::write_mapped(Bytes offset, std::span<const std::byte> bytes) {
  const Range pages{round_down(offset, page_size()), offset + bytes.size()};
  const bool has_room =
      (reservation_ && reservation_->reserved() >= pages.end) || reserve_space(cached_.get(), pages) == 0;
  void* const start = has_room ? mmap(nullptr, pages.size(), PROT_WRITE, MAP_SHARED, cached_.get(),
                                      static_cast<off_t>(pages.begin))
                               : MAP_FAILED;
  if (start == MAP_FAILED) return write_whole(offset, bytes);
  std::ranges::copy(bytes, static_cast<std::byte*>(start) + (offset - pages.begin));
  munmap(start, pages.size());
}

void BulkFile::write_whole(Bytes offset, std::span<const std::byte> bytes) {
  require_room();
  if (early_sync_) early_sync_->note_written(bytes.size());
  const io::Wait wait;
  while (const Bytes direct = direct_part(offset, bytes)) {
    const ssize_t written = pwrite(direct_.get(), bytes.data(), direct, static_cast<off_t>(offset));
    if (written < 0 && errno == EINVAL) refuses_direct_ = true;
    if (written < 0 && errno != EINVAL && errno != EINTR) fail("write");
    offset += std::max<ssize_t>(written, 0);
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
  if (!behind_.write_whole(cached_.get(), offset, bytes)) fail("write");
}

void BulkFile::read_whole(Bytes offset, std::span<std::byte> bytes) {
  const io::Wait wait;
  while (!bytes.empty()) {
    const Bytes direct = direct_part(offset, bytes);
    const ssize_t got = pread(direct > 0 ? direct_.get() : cached_.get(), bytes.data(),
                              direct > 0 ? direct : bytes.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINVAL && direct > 0) {
      refuses_direct_ = true;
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
  reservation_.reset();
  if (fdatasync(cached_.get()) != 0 && errno != EINVAL) fail("write");
}

void BulkFile::fail(const char* action) const {
  const int cause = errno;
  throw Error(
      fmt::format("cannot {} {}: {}", action, name_, std::generic_category().message(cause)),
      cause == ENOSPC || cause == EDQUOT ? "Free some space there, or use a folder on another disk." : "");
}

}  // namespace sinoflow::inline formats
