#include "runtime/execute/device_pass.hpp"

#include "runtime/plan/device_model.hpp"

namespace sinoflow {

DevicePass::DevicePass(const PassPlan& pass, const RunContext& run)
    : run_(run),
      scratch_(allocate("scratch", device_scratch_bytes(pass, run.plan.trace))),
      compute_(run.gpu->device.make_stream()),
      uploads_(run.gpu->device.make_stream()),
      downloads_(run.gpu->device.make_stream()) {}

void DevicePass::on_account_of(std::size_t step, Timing::Kind kind, Range slices,
                               FunctionRef<void()> queue_work) {
  settle_what_has_ended();
  ++run_.gpu->unfinished[step];
  std::unique_ptr<Event> start = compute_->record();
  queue_work();
  accounts_.push_back({step, kind, slices, std::move(start), compute_->record()});
}

void DevicePass::settle_accounts() {
  compute_->finish();
  settle_what_has_ended();
}

void DevicePass::settle_what_has_ended() {
  for (; !accounts_.empty() && accounts_.front().end->has_passed(); accounts_.pop_front()) {
    const Account& account = accounts_.front();
    run_.spend(account.step, account.slices, account.end->seconds_since(*account.start), account.kind);
    if (--run_.gpu->unfinished[account.step] == 0) run_.gpu->unfinished.erase(account.step);
  }
}

void transfer_slices(const ConstBlock& from, const Block& to,
                     FunctionRef<void(void*, const void*, Bytes)> transfer) {
  for (std::size_t slice = from.slices.begin; slice < from.slices.end; ++slice) {
    transfer(to.slice(slice).data(), from.slice(slice).data(), from.slice(slice).size());
  }
}

}  // namespace sinoflow
