#include "formats/storage/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>

#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats {
namespace {

/// HDF5 follows links by itself, so no argument could reach all the files that it opens.
thread_local int allowances_for_writers = 0;

[[noreturn]] void fail(const std::filesystem::path& path, int error) {
  throw Error(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(error)));
}

/// As the HDF5 library marks a file that it writes, also for other machines.
bool is_locked(int descriptor) {
  if (::flock(descriptor, LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  ::flock(descriptor, LOCK_UN);
  return false;
}

/// A SWMR writer holds no lock, nor does one whose site has turned locks off. But the kernel grants a file's
/// owner a lease only while nobody has it open for writing.
bool is_open_for_writing(int descriptor) {
  // These refuse a lease for reasons of their own too.
  constexpr std::array<unsigned long, 4> networks{NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, 0xFF534D42, 0xFE534D42};
  struct statfs system {};
  if (::fstatfs(descriptor, &system) != 0 || std::ranges::count(networks, system.f_type) > 0) return false;
  ::fcntl(descriptor, F_SETSIG, SIGURG);  // A writer that came now would otherwise end us with SIGIO.
  if (::fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
  ::fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return false;
}

int open_for_reading(const std::filesystem::path& path) {
  const io::Wait wait;
  return ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

int count_of(std::span<iovec> pieces) {
  return static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX));
}

void drop_filled(std::span<iovec>& pieces, Bytes filled) {
  for (; !pieces.empty() && pieces.front().iov_len <= filled; pieces = pieces.subspan(1))
    filled -= pieces.front().iov_len;
  if (filled > 0)
    pieces.front() = {static_cast<std::byte*>(pieces.front().iov_base) + filled,
                      pieces.front().iov_len - filled};
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open_for_reading(path_)) {
  if (!descriptor_) fail(path_, errno);
}

void InputFile::read(Bytes offset, std::span<std::byte> memory) const {
  if (memory.empty()) return;
  iovec whole{memory.data(), memory.size()};
  std::span pieces(&whole, 1);
  const Bytes cached = read_cached(offset, pieces);
  const Bytes rest = memory.size() - cached;
  io::for_each_request(1, rest, std::max(io::request_size(rest), 512_KiB),
                       [&](std::size_t /*run*/, Range part) {
                         iovec piece{&memory[cached + part.begin], part.size()};
                         fetch(offset + cached + part.begin, std::span(&piece, 1));
                       });
}

bool InputFile::read(Bytes offset, std::span<iovec> pieces) const {
  offset += read_cached(offset, pieces);
  if (pieces.empty()) return false;
  fetch(offset, pieces);
  return true;
}

// A failure is left for `fetch` to meet again. It may only mean that the file system cannot tell.
Bytes InputFile::read_cached(Bytes offset, std::span<iovec>& pieces) const {
  const ssize_t result =
      ::preadv2(descriptor_.get(), pieces.data(), count_of(pieces), static_cast<off_t>(offset), RWF_NOWAIT);
  if (result <= 0) return 0;
  drop_filled(pieces, result);
  return result;
}

void InputFile::fetch(Bytes offset, std::span<iovec> pieces) const {
  const io::Wait wait;
  while (!pieces.empty()) {
    const ssize_t result =
        ::preadv(descriptor_.get(), pieces.data(), count_of(pieces), static_cast<off_t>(offset));
    if (result < 0 && errno == EINTR) continue;
    if (result < 0) fail(path_, errno);
    if (result == 0) {
      throw Error(fmt::format("{} is truncated: it has no byte {}", path_.string(), offset),
                  "Copy the file again, or wait until it is written.");
    }
    offset += result;
    drop_filled(pieces, result);
  }
}

WritersAllowed::WritersAllowed() { ++allowances_for_writers; }
WritersAllowed::~WritersAllowed() { --allowances_for_writers; }

bool InputFile::has_writer() const {
  return is_locked(descriptor_.get()) || is_open_for_writing(descriptor_.get());
}

void InputFile::require_no_writer() const {
  if (allowances_for_writers > 0 || !has_writer()) return;
  throw Error(
      fmt::format("{} may be incomplete: a program still has it open for writing", path_.string()),
      "Wait until it is written, or close it in that program. 'sinoflow run --follow' starts on it now.");
}

void InputFile::forget(Bytes offset, Bytes size) const {
  ::posix_fadvise(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(size),
                  POSIX_FADV_DONTNEED);
}

}  // namespace sinoflow::inline formats
