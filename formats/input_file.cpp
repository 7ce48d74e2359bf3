#include "formats/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, int error) {
  throw Error(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(error)));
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

}  // namespace sinoflow
