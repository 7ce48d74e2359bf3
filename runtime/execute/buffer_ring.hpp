#pragma once

#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/execute/channel.hpp"
#include "runtime/execute/run_context.hpp"

namespace sinoflow {

/// The buffers that circulate between a pass and an I/O thread. The channel holds those that are free. They
/// are the only memory that is ever pinned, and they count in the host's budget.
class BufferRing : public Channel<std::byte*> {
 public:
  BufferRing(const RunContext& run, std::size_t depth, Bytes size, bool is_pinned) {
    while (buffers_.size() < depth) {
      const Buffer& buffer = buffers_.emplace_back(run.budget, owners::blocks, size);
      if (is_pinned) pins_.push_back(run.gpu->device.pin(buffer.bytes()));
      push(buffer.data());
    }
  }

 private:
  std::vector<Buffer> buffers_;
  /// Destroyed first.
  std::vector<DeviceMemory> pins_;
};

}  // namespace sinoflow
