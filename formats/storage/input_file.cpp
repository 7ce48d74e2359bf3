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

namespace sinoflow::inline formats {
namespace {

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

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!descriptor_) fail(path_, errno);
}

void InputFile::read(Bytes offset, std::span<std::byte> memory) const {
  iovec piece{memory.data(), memory.size()};
  if (!memory.empty()) read(offset, std::span(&piece, 1));
}

void InputFile::read(Bytes offset, std::span<iovec> pieces) const {
  while (!pieces.empty()) {
    const int count = static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX));
    const ssize_t result = ::preadv(descriptor_.get(), pieces.data(), count, static_cast<off_t>(offset));
    if (result < 0 && errno == EINTR) continue;
    if (result < 0) fail(path_, errno);
    if (result == 0) {
      throw Error(fmt::format("{} is truncated: it has no byte {}", path_.string(), offset),
                  "Copy the file again, or wait until it is written.");
    }
    offset += result;
    Bytes left = result;
    for (; !pieces.empty() && pieces.front().iov_len <= left; pieces = pieces.subspan(1)) {
      left -= pieces.front().iov_len;
    }
    if (left > 0) {
      pieces.front() = {static_cast<std::byte*>(pieces.front().iov_base) + left,
                        pieces.front().iov_len - left};
    }
  }
}

void InputFile::require_no_writer() const {
  if (!is_locked(descriptor_.get()) && !is_open_for_writing(descriptor_.get())) return;
  throw Error(fmt::format("{} may be incomplete: a program still has it open for writing", path_.string()),
              "Wait until it is written, or close it in that program.");
}

bool InputFile::is_cached(Bytes offset) const {
  std::byte byte{};
  const iovec piece{&byte, 1};
  return ::preadv2(descriptor_.get(), &piece, 1, static_cast<off_t>(offset), RWF_NOWAIT) == 1;
}

void InputFile::prefetch(Bytes offset, Bytes size) const {
  ::posix_fadvise(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(size),
                  POSIX_FADV_WILLNEED);
}

void InputFile::forget(Bytes offset, Bytes size) const {
  ::posix_fadvise(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(size),
                  POSIX_FADV_DONTNEED);
}

}  // namespace sinoflow::inline formats
