#include "formats/storage/checksum.hpp"

#include <fcntl.h>
#include <xxhash.h>

// Where the library has it, this picks the widest vector instructions, for the same values.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <array>
#include <cerrno>

#include "formats/storage/descriptor.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline formats {

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

RunningChecksum::RunningChecksum(std::uint64_t seed)
    : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset_withSeed(state_.get(), seed);
}

void RunningChecksum::add(std::span<const std::byte> bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

std::uint64_t RunningChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

std::optional<std::uint64_t> checksum_of_file(const std::filesystem::path& path, std::uint64_t seed) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  RunningChecksum sum(seed);
  std::array<std::byte, 64_KiB> piece;
  while (const ssize_t got = read(file.get(), piece.data(), piece.size())) {
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) sum.add(std::span(piece).first(got));
  }
  posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);  // A memory cgroup counts the page cache.
  return sum.value();
}

}  // namespace sinoflow::inline formats
