#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "runtime/core/bytes.hpp"

namespace sinoflow::emulator {

/// The memory of all cards. It has a range of addresses to itself, in which all but the allocations always
/// faults, and they do too unless it is open.
class CardMemory {
 public:
  CardMemory();
  CardMemory(const CardMemory&) = delete;
  CardMemory& operator=(const CardMemory&) = delete;

  /// Aligned to 256 bytes. Throws Failure, as do the others.
  void* allocate(int device, Bytes size, bool is_poisoned);
  void release(void* start);
  /// The allocation that starts there.
  std::span<const std::byte> allocation_at(const void* start) const;
  Bytes used(int device) const;

  /// Whether it is in the cards' range, allocated or not.
  bool covers(const void* address) const;
  /// The bytes must lie within one allocation. `what` names them in the error.
  void check_range(const void* start, Bytes size, const char* what) const;
  /// While it is open: the bytes that share a page with an allocation must be as they were.
  void check_margins() const;

  void set_open(bool open);

 private:
  struct Allocation {
    int device;
    std::span<std::byte> bytes;
    std::span<std::byte> pages;
  };

  std::byte* find_room(Bytes size);

  std::span<std::byte> range_;
  std::byte* next_;
  std::map<const void*, Allocation> allocations_;
};

/// Whether a word among a kernel's arguments points to anything that the host can read.
bool is_host_pointer(const void* word);

}  // namespace sinoflow::emulator
