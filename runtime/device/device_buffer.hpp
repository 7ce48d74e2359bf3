#pragma once

#include "runtime/core/budget.hpp"
#include "runtime/device/device.hpp"

namespace sinoflow::inline runtime {

/// Memory on a device, leased from that device's budget. The host may pass its address on, but not follow it.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(Device& device, MemoryBudget& budget, std::string owner, Bytes size)
      : lease_(budget.lease(std::move(owner), cost(size))),
        memory_(size == 0 ? DeviceMemory() : device.allocate(size)),
        size_(size) {}

  /// What a buffer of `size` takes from the budget. The driver gives a large one pages of its own.
  static Bytes cost(Bytes size) { return round_up(size, size > 1_MiB ? 2_MiB : 512); }

  std::byte* data() const { return memory_.get(); }
  std::span<std::byte> bytes() const { return {data(), size_}; }

 private:
  Lease lease_;
  DeviceMemory memory_;
  Bytes size_ = 0;
};

}  // namespace sinoflow::inline runtime
