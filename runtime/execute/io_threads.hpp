#pragma once

#include <atomic>
#include <deque>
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

/// Locks a buffer in place for the run's device. It still counts in the host's budget.
DeviceMemory pin_pages(const RunContext& run, const Buffer& buffer);

/// A block that changes threads, and the device's last copy to or from it. That is null without a device.
struct Handover {
  Block block;
  std::unique_ptr<Event> copied;
};

/// The buffers that circulate between a pass and an I/O thread, always in the same order.
class BufferRing {
 public:
  BufferRing(const RunContext& run, const std::vector<Bytes>& sizes, bool is_pinned);

  /// For the compute thread. The wait counts as `activity`, as far as the device is not its cause.
  std::optional<Block> take_from_io_thread(Activity activity);
  /// For the I/O thread. It waits for the device's copy too.
  std::optional<Block> take_from_pass();

  /// For the compute thread. Waking the other may cost it its core for a while, which counts as `activity`.
  void hand_to_io_thread(Handover handover, Activity activity) {
    const TimeAccount::Entry entry(account_, activity);
    to_io_thread.push(std::move(handover));
  }

  /// At first the buffers are in neither.
  void start_in(Channel<Handover>& channel);

  Channel<Handover> to_pass;
  Channel<Handover> to_io_thread;

 private:
  TimeAccount& account_;
  /// For which the I/O thread has waited for the device.
  std::atomic<double> device_seconds_ = 0;
  std::vector<Buffer> buffers_;
  /// Destroyed before the buffers.
  std::vector<DeviceMemory> pins_;
};

/// Reads a pass's slices on a thread of its own, as far ahead as its ring of buffers goes.
class BlockReader {
 public:
  /// What becomes of the source's slices once they are read.
  enum class AfterReading { keep, release };

  /// For the first `in_step` blocks, the pass goes on only while the ring is full.
  BlockReader(Source& source, const PassPlan& pass, const RunContext& run, AfterReading after_reading,
              std::size_t in_step = 0);
  ~BlockReader() { ring_.to_io_thread.cancel(); }

  /// The start of `wanted`, as far as the current block goes. Slices are asked for in order.
  /// Throws what the source threw.
  Block acquire(Range wanted);
  /// Returns the buffer to the ring once its last slice has been used. It is filled again after `uploaded`.
  void release(const Block& lent, std::unique_ptr<Event> uploaded);

  /// Spent in the source. It is final once the last slice has been acquired.
  double seconds() const { return seconds_; }

 private:
  /// Or until there are no more.
  void wait_for_blocks(std::size_t count);

  BufferRing ring_;
  std::size_t depth_;
  std::size_t in_step_;
  /// Those that have come from the thread. The first is the current one.
  std::deque<Block> arrived_;
  std::exception_ptr failure_;
  double seconds_ = 0;
  std::jthread thread_;
};

/// Writes a pass's blocks on a thread of its own. When its ring of buffers is full, the pass waits.
class BlockWriter {
 public:
  BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass, const RunContext& run);
  ~BlockWriter() { ring_.to_io_thread.cancel(); }

  /// Memory for `slices`, once there is some. Throws what the writing threw.
  Block acquire(Range slices);
  /// A block that is still on its way from the device is written after `arrival`.
  void submit(const Block& block, std::unique_ptr<Event> arrival) {
    ring_.hand_to_io_thread({block, std::move(arrival)}, Activity::writing);
  }
  /// Waits until all is written. Throws what the writing threw.
  void drain();

  /// Spent in writing. It is final after `drain`.
  double seconds() const { return seconds_; }

 private:
  const PassPlan& pass_;
  BufferRing ring_;
  std::exception_ptr failure_;
  double seconds_ = 0;
  std::jthread thread_;
};

}  // namespace sinoflow::inline runtime
