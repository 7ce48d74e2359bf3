#pragma once

#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "runtime/execute/buffer_ring.hpp"
#include "runtime/execute/channel.hpp"
#include "runtime/execute/run_context.hpp"
#include "runtime/plan/pass_plan.hpp"

namespace sinoflow {

/// Writes a pass's blocks on a thread of its own. When its ring of buffers is full, the pass waits.
class BlockWriter {
 public:
  BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass, const RunContext& run);
  ~BlockWriter();

  /// Memory for `slices`, once there is some. Throws what the writing threw.
  Block acquire(Range slices);
  /// A block that is still on its way from the device is written after `arrival`.
  void submit(const Block& block, std::unique_ptr<Event> arrival);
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

}  // namespace sinoflow
