#include "runtime/execute/device_pass.hpp"

#include "runtime/plan/device_model.hpp"

namespace sinoflow {

DevicePass::DevicePass(const PassPlan& pass, const RunContext& run)
    : run_(run),
      scratch_(allocate(owners::scratch, device_scratch_bytes(pass, run.plan.trace))),
      compute_(run.gpu->device.make_stream()),
      uploads_(run.gpu->device.make_stream()),
      downloads_(run.gpu->device.make_stream()) {}

void DevicePass::queue_timed(std::size_t step, Timing::Kind kind, Range slices,
                             FunctionRef<void()> queue_work) {
  record_ended_timings();
  ++run_.gpu->unfinished[step];
  std::unique_ptr<Event> start = compute_->record();
  queue_work();
  intervals_.push_back({step, kind, slices, std::move(start), compute_->record()});
}

void DevicePass::finish_timings() {
  compute_->finish();
  record_ended_timings();
}

void DevicePass::record_ended_timings() {
  for (; !intervals_.empty() && intervals_.front().end->has_passed(); intervals_.pop_front()) {
    const Interval& interval = intervals_.front();
    run_.add_time(interval.step, interval.slices, interval.end->seconds_since(*interval.start),
                  interval.kind);
    if (--run_.gpu->unfinished[interval.step] == 0) run_.gpu->unfinished.erase(interval.step);
  }
}

void transfer_slices(const ConstBlock& from, const Block& to,
                     FunctionRef<void(void*, const void*, Bytes)> transfer) {
  for (std::size_t slice = from.slices.begin; slice < from.slices.end; ++slice) {
    transfer(to.slice(slice).data(), from.slice(slice).data(), from.slice(slice).size());
  }
}

}  // namespace sinoflow
