#pragma once

#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/core/streams.hpp"
#include "runtime/execute/channel.hpp"
#include "runtime/execute/run_context.hpp"
#include "runtime/plan/pass_plan.hpp"

namespace sinoflow::inline runtime {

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

/// Reads a pass's slices on a thread of its own, as far ahead as its ring of buffers goes.
class BlockReader {
 public:
  /// What becomes of the source's slices once they are read.
  enum class AfterReading { keep, release };

  BlockReader(Source& source, const PassPlan& pass, const RunContext& run, AfterReading after_reading);
  ~BlockReader() { empty_.cancel(); }

  /// The start of `wanted`, as far as the current block goes. Slices are asked for in order.
  /// Throws what the source threw.
  Block acquire(Range wanted);
  /// Returns the buffer to the ring once its last slice has been used.
  void release(const Block& lent);

  /// Spent in the source. It is final once the last slice has been acquired.
  double seconds() const { return seconds_; }

 private:
  BufferRing empty_;
  Channel<Block> filled_;
  std::optional<Block> current_;
  std::exception_ptr failure_;
  double seconds_ = 0;
  std::jthread thread_;
};

/// Writes a pass's blocks on a thread of its own. When its ring of buffers is full, the pass waits.
class BlockWriter {
 public:
  BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass, const RunContext& run);
  ~BlockWriter() { filled_.cancel(); }

  /// Memory for `slices`, once there is some. Throws what the writing threw.
  Block acquire(Range slices);
  /// A block that is still on its way from the device is written after `arrival`.
  void submit(const Block& block, std::unique_ptr<Event> arrival) {
    filled_.push({block, std::move(arrival)});
  }
  /// Waits until all is written. Throws what the writing threw.
  void drain();

  /// Spent in writing. It is final after `drain`.
  double seconds() const { return seconds_; }

 private:
  struct Submission {
    Block block;
    std::unique_ptr<Event> arrival;
  };

  const PassPlan& pass_;
  BufferRing empty_;
  Channel<Submission> filled_;
  std::exception_ptr failure_;
  double seconds_ = 0;
  std::jthread thread_;
};

}  // namespace sinoflow::inline runtime
