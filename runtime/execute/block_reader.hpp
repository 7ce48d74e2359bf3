#pragma once

#include <exception>
#include <thread>
#include <vector>

#include "runtime/core/streams.hpp"
#include "runtime/execute/buffer_ring.hpp"
#include "runtime/execute/channel.hpp"
#include "runtime/execute/run_context.hpp"
#include "runtime/plan/pass_plan.hpp"

namespace sinoflow {

/// Reads a pass's slices on a thread of its own, as far ahead as its ring of buffers goes.
class BlockReader {
 public:
  /// What becomes of the source's slices once they are read.
  enum class AfterReading { keep, release };

  BlockReader(Source& source, const PassPlan& pass, const RunContext& run, AfterReading after_reading);
  ~BlockReader();

  /// The start of `wanted`, as far as the current block goes. Slices are asked for in order.
  /// Throws what the source threw.
  Block acquire(Range wanted);
  /// Returns the buffer to the ring once its last slice has been used.
  void release(const Block& lent);

  /// Spent in the source. It is final once the last slice has been acquired.
  double seconds() const { return seconds_; }

 private:
  void read_all(Source& source, const PassPlan& pass, AfterReading after_reading, RunObserver& observer);

  BufferRing empty_;
  Channel<Block> filled_;
  std::optional<Block> current_;
  std::exception_ptr failure_;
  double seconds_ = 0;
  std::jthread thread_;
};

}  // namespace sinoflow
