#pragma once

#include "runtime/core/buffer.hpp"
#include "runtime/device/device.hpp"

namespace sinoflow {

/// One buffer of a ring. These are the only memory that is ever pinned, and they count in the host's budget.
class RingBuffer {
 public:
  RingBuffer(MemoryBudget& budget, std::string owner, Bytes size, Device* pinned_for)
      : buffer_(budget, std::move(owner), size),
        pin_(pinned_for == nullptr ? DeviceMemory() : pinned_for->pin(buffer_.bytes())) {}

  std::byte* data() const { return buffer_.data(); }

 private:
  Buffer buffer_;
  DeviceMemory pin_;
};

}  // namespace sinoflow
