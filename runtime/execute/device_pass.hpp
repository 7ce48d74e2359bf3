#pragma once

#include <deque>

#include "runtime/device/device_buffer.hpp"
#include "runtime/execute/run_context.hpp"
#include "runtime/execute/stage.hpp"

namespace sinoflow::inline runtime {

/// What the device stages of one pass share. With a stream for each direction, copies run beside the kernels.
class DevicePass {
 public:
  DevicePass(const PassPlan& pass, const RunContext& run);

  Stream& compute() const { return *compute_; }
  Stream& uploads() const { return *uploads_; }
  Stream& downloads() const { return *downloads_; }
  std::span<std::byte> scratch() const { return scratch_.bytes(); }

  DeviceBuffer allocate(std::string owner, Bytes size) const {
    return {run_.gpu->device, run_.gpu->budget, std::move(owner), size};
  }

  /// `queue_work` adds to the compute stream. The device's time for that is recorded for the steps, in equal
  /// shares.
  void queue_timed(const std::vector<std::size_t>& steps, Timing::Kind kind, Range slices,
                   FunctionRef<void()> queue_work);
  /// Waits for the compute stream.
  void finish_timings();

 private:
  struct Interval {
    std::vector<std::size_t> steps;
    Timing::Kind kind;
    Range slices;
    std::unique_ptr<Event> start;
    std::unique_ptr<Event> end;
  };

  void record_ended_timings();

  RunContext run_;
  DeviceBuffer scratch_;
  std::unique_ptr<Stream> compute_;
  std::unique_ptr<Stream> uploads_;
  std::unique_ptr<Stream> downloads_;
  std::deque<Interval> intervals_;
};

/// Copies the slices of a block with one of the stream's three copies, without their padding.
void transfer_slices(const ConstBlock& from, const Block& to, Stream& stream,
                     void (Stream::*transfer)(void*, const void*, Bytes));

/// A stage that uploads, downloads or computes on the device. An upload is only queued, in the upload stream.
/// So is a download that is the `last` stage to use its slices, in the download stream.
std::unique_ptr<Stage> make_device_stage(const StagePlan& plan, const StageSetting& setting,
                                         DevicePass& device, bool last);

}  // namespace sinoflow::inline runtime
