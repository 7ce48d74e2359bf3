#pragma once

#include <array>
#include <cstring>

#include "runtime/core/bytes.hpp"
#include "tests/emulator/card/failure.hpp"
#include "tests/emulator/card/sanitizer.hpp"

namespace sinoflow::emulator {

inline constexpr Bytes most_shared_bytes = 48_KiB;
/// What every card from the V100 on grants a kernel that asks.
inline constexpr Bytes most_allowed_shared_bytes = 64_KiB;

/// The `Launch::shared` bytes, and a margin that shows a write past them.
class DynamicShared {
 public:
  void* data() { return bytes_.data(); }

  void start_kernel(Bytes size) {
    size_ = size;
    ASAN_UNPOISON_MEMORY_REGION(bytes_.data(), bytes_.size());
    bytes_.fill(poison);
    ASAN_POISON_MEMORY_REGION(&bytes_[size_], bytes_.size() - size_);
  }

  void start_block() { std::memset(bytes_.data(), poison, size_); }

  bool was_overrun() {
    ASAN_UNPOISON_MEMORY_REGION(bytes_.data(), bytes_.size());
    return bytes_[size_] != poison ||
           std::memcmp(&bytes_[size_], &bytes_[size_ + 1], bytes_.size() - size_ - 1) != 0;
  }

 private:
  alignas(16) std::array<unsigned char, most_allowed_shared_bytes + 16_KiB> bytes_{};
  Bytes size_ = 0;
};

}  // namespace sinoflow::emulator
