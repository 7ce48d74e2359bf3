#pragma once

#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/plan/pass_plan.hpp"
#include "runtime/run/channel.hpp"

namespace sinoflow {

/// Writes a pass's blocks on a thread of its own. When its ring of buffers is full, the pass waits.
class BlockWriter {
 public:
  BlockWriter(std::function<void(const ConstBlock&)> write, const PassPlan& pass, MemoryBudget& budget);
  ~BlockWriter();

  /// Memory for `slices`, once there is some. Throws what the writing threw.
  Block acquire(Range slices);
  void submit(const Block& block);
  /// Waits until all is written. Throws what the writing threw.
  void drain();

  /// Spent in writing. It is final after `drain`.
  double seconds() const { return seconds_; }

 private:
  const PassPlan& pass_;
  std::vector<Buffer> buffers_;
  Channel<std::byte*> empty_;
  Channel<Block> filled_;
  std::exception_ptr failure_;
  double seconds_ = 0;
  std::jthread thread_;
};

}  // namespace sinoflow
