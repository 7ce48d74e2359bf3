#include "tests/emulator/card/memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>
#include <utility>

#include "tests/emulator/card/failure.hpp"
#include "tests/emulator/card/sanitizer.hpp"

namespace sinoflow::emulator {
namespace {

constexpr Bytes range_bytes = 256_GiB;
/// Between allocations, so that an index which is out by whole slices still faults.
constexpr Bytes gap = 64_MiB;
constexpr Bytes alignment = 256;
/// Not the poison, which a kernel may well copy there. Floats read from it are NaN too.
constexpr std::array<unsigned char, 4> canary{0xA5, 0xC3, 0xFF, 0x7F};

void* map_forbidden(void* where, Bytes size) {
  void* const mapping =
      mmap(where, size, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (where != nullptr ? MAP_FIXED : 0), -1, 0);
  if (mapping == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "mapping the emulated device");
  return mapping;
}

void protect(std::span<std::byte> pages, bool open) {
  if (mprotect(pages.data(), pages.size(), open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    throw Failure{cudaErrorMemoryAllocation, "the host has no memory to emulate it with"};
  }
}

std::byte canary_at(const std::byte& place) {
  return std::byte{canary[reinterpret_cast<std::uintptr_t>(&place) % canary.size()]};
}

/// An allocation ends as near to the end of its pages as its alignment allows.
std::array<std::span<std::byte>, 2> margins(std::span<std::byte> bytes, std::span<std::byte> pages) {
  return {std::span(pages.data(), bytes.data()),
          std::span(bytes.data() + bytes.size(), pages.data() + pages.size())};
}

bool is_intact(std::span<std::byte> margin) {
  ASAN_UNPOISON_MEMORY_REGION(margin.data(), margin.size());
  const std::span head = margin.first(std::min(margin.size(), canary.size()));
  const bool intact =
      std::all_of(head.begin(), head.end(), [](const std::byte& byte) { return byte == canary_at(byte); }) &&
      std::memcmp(margin.data(), margin.data() + head.size(), margin.size() - head.size()) == 0;
  if (!intact) {
    for (std::byte& byte : margin) byte = canary_at(byte);  // For the work after a reset.
  }
  ASAN_POISON_MEMORY_REGION(margin.data(), margin.size());
  return intact;
}

}  // namespace

CardMemory::CardMemory()
    : range_(static_cast<std::byte*>(map_forbidden(nullptr, range_bytes)), range_bytes),
      next_(range_.data() + gap) {}

// It goes round the range, so that a freed address keeps faulting for long.
std::byte* CardMemory::find_room(Bytes size) {
  for (int round = 0; round < 2; ++round) {
    for (const auto& [start, allocation] : allocations_) {
      std::byte* const after = allocation.pages.data() + allocation.pages.size() + gap;
      if (after > next_ && allocation.pages.data() < next_ + size + gap) next_ = after;
    }
    if (size + gap <= range_.size() - static_cast<Bytes>(next_ - range_.data()))
      return std::exchange(next_, next_ + size + gap);
    next_ = range_.data() + gap;
  }
  throw Failure{cudaErrorMemoryAllocation, "the emulator has no addresses left"};
}

void* CardMemory::allocate(int device, Bytes size, bool is_poisoned) {
  const Bytes mapped = round_up(size, static_cast<Bytes>(getpagesize()));
  const std::span pages(find_room(mapped), mapped);
  const std::span bytes = pages.last(round_up(size, alignment)).first(size);
  // Huge pages make opening and closing it cheap.
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  protect(pages, true);
  if (is_poisoned) std::memset(bytes.data(), poison, size);
  for (const std::span margin : margins(bytes, pages)) {
    for (std::byte& byte : margin) byte = canary_at(byte);
    ASAN_POISON_MEMORY_REGION(margin.data(), margin.size());
  }
  protect(pages, false);
  allocations_.emplace(bytes.data(), Allocation{device, bytes, pages});
  return bytes.data();
}

void CardMemory::release(void* start) {
  const Allocation allocation = allocations_.at(start);
  for (const std::span margin : margins(allocation.bytes, allocation.pages))
    ASAN_UNPOISON_MEMORY_REGION(margin.data(), margin.size());
  map_forbidden(allocation.pages.data(), allocation.pages.size());
  allocations_.erase(start);
}

std::span<const std::byte> CardMemory::allocation_at(const void* start) const {
  const auto found = allocations_.find(start);
  if (found == allocations_.end())
    throw Failure{cudaErrorInvalidValue, "no allocation starts at this address"};
  return found->second.bytes;
}

Bytes CardMemory::used(int device) const {
  Bytes sum = 0;
  for (const auto& [start, allocation] : allocations_) {
    if (allocation.device == device) sum += round_up(allocation.bytes.size(), alignment);
  }
  return sum;
}

bool CardMemory::covers(const void* address) const {
  return address >= range_.data() && address < range_.data() + range_.size();
}

void CardMemory::check_range(const void* start, Bytes size, const char* what) const {
  if (!covers(start)) throw Failure{cudaErrorInvalidValue, fmt::format("{} is not on the device", what)};
  if (const auto after = allocations_.upper_bound(start); after != allocations_.begin()) {
    const std::span bytes = std::prev(after)->second.bytes;
    const auto offset = static_cast<Bytes>(static_cast<const std::byte*>(start) - bytes.data());
    if (offset <= bytes.size() && size <= bytes.size() - offset) return;
  }
  throw Failure{cudaErrorInvalidValue,
                fmt::format("{}, of {} bytes, is not within an allocation", what, size)};
}

void CardMemory::check_margins() const {
  for (const auto& [start, allocation] : allocations_) {
    for (const std::span margin : margins(allocation.bytes, allocation.pages)) {
      if (is_intact(margin)) continue;
      throw Failure{cudaErrorIllegalAddress,
                    fmt::format("wrote just outside an allocation of {} bytes", allocation.bytes.size())};
    }
  }
}

void CardMemory::set_open(bool open) {
  for (const auto& [start, allocation] : allocations_) protect(allocation.pages, open);
}

bool is_host_pointer(const void* word) {
  // Linux puts programs, heaps and stacks high. Lower words are sizes, or pairs of small numbers.
  if (reinterpret_cast<std::uintptr_t>(word) < reinterpret_cast<std::uintptr_t>(&canary) / 2) return false;
  // A write to a pipe reports what would be a fault. It is made directly, since a sanitizer would look first.
  static const std::array<int, 2> ends = [] {
    std::array<int, 2> made{};
    if (pipe2(made.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    return made;
  }();
  char byte = 0;
  return syscall(SYS_write, ends[1], word, 1) == 1 && read(ends[0], &byte, 1) == 1;
}

}  // namespace sinoflow::emulator
