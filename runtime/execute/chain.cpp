#include "runtime/execute/chain.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/execute/device_pass.hpp"
#include "runtime/execute/io_threads.hpp"
#include "runtime/execute/live_method.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow::inline runtime {
namespace {

/// Each task takes the same stretch of every slice, so slices may also move towards the start of one buffer.
void copy_on_host(const Block& from, const Block& to, Workers& workers) {
  constexpr Bytes stretch = 32_KiB;
  const Range whole{0, from.lines * from.line_bytes()};
  workers.for_each(divide_up(whole.size(), stretch), [&](std::size_t task, std::size_t /*worker*/) {
    const Range part = whole.piece(task * stretch, stretch);
    for (std::size_t slice = from.slices.begin; slice < from.slices.end; ++slice) {
      std::memcpy(&to.slice(slice)[part.begin], &from.slice(slice)[part.begin], part.size());
    }
  });
}

class OutputStage : public Stage {
 public:
  OutputStage(Output output, Chain::WriteOutput write, TimeAccount& time)
      : output_(output), write_(std::move(write)), time_(time) {}

  void run(const Block& input, const Block& /*output*/) override {
    const TimeAccount::Entry entry(time_, Activity::writing);
    write_(output_, input);
  }

 private:
  Output output_;
  Chain::WriteOutput write_;
  TimeAccount& time_;
};

/// Copies its slices aside, where a thread writes them while the pass goes on.
class QueuedOutputStage : public Stage {
 public:
  /// `device` is null where the slices lie on the host.
  QueuedOutputStage(PassPlan queue, const StageSetting& setting, const Chain::WriteOutput& write,
                    DevicePass* device)
      : queue_(std::move(queue)),
        workers_(setting.run.workers),
        device_(device),
        download_(device == nullptr ? nullptr
                                    : make_device_stage(queue_.stages.front(), setting, *device, true)),
        writer_([this, write](const ConstBlock& block) { write(queue_.stages.front().written, block); },
                queue_, setting.run) {}

  void run(const Block& input, const Block& /*output*/) override {
    const Block copy = writer_.acquire(input.slices);
    download_ ? download_->run(input, copy) : copy_on_host(input, copy, workers_);
    writer_.submit(copy, download_ ? device_->downloads().record() : nullptr);
  }

  void finish() override { writer_.drain(); }

 private:
  PassPlan queue_;
  Workers& workers_;
  DevicePass* device_;
  std::unique_ptr<Stage> download_;
  BlockWriter writer_;
};

std::unique_ptr<Stage> make_stage(const PassPlan& pass, const StagePlan& plan, const StageSetting& setting,
                                  const Chain::WriteOutput& write_output, DevicePass* device) {
  if (plan.queued > 0) {
    return std::make_unique<QueuedOutputStage>(pass.queue_of(plan), setting, write_output,
                                               plan.uses_device() ? device : nullptr);
  }
  switch (plan.kind) {
    case StagePlan::Kind::lines: return make_line_stage(plan, setting);
    case StagePlan::Kind::block: return std::make_unique<LiveMethod>(setting, plan.step, plan.batch);
    case StagePlan::Kind::output:
      return std::make_unique<OutputStage>(plan.written, write_output, setting.run.time);
    default: return make_device_stage(plan, setting, *device, &plan == &pass.stages.back());
  }
}

}  // namespace

Chain::Chain(const PassPlan& pass, const RunContext& run, const ReferenceImages& references,
             const WriteOutput& write_output)
    : pass_(pass), run_(run) {
  const Leases::Item scratch = scratch_lease(pass, run.plan.trace, run.workers.count());
  scratch_ = Buffer(run.budget, scratch.owner, scratch.bytes);
  if (pass.uses_device()) device_ = std::make_unique<DevicePass>(pass, run);
  const StageSetting setting{run, pass.pattern, references, scratch_.bytes(), pass.stages.back().slices};
  for (std::size_t stage = 0; stage < pass.stages.size(); ++stage) {
    const StagePlan& plan = pass.stages[stage];
    Link& link = links_.emplace_back();
    link.stage = make_stage(pass, plan, setting, write_output, device_.get());
    if (plan.reads_device()) {
      link.device_window = device_->allocate(owners::blocks, window_bytes(pass, stage));
    } else {
      link.host_window = Buffer(run.budget, owners::blocks, window_bytes(pass, stage));
      if (device_) link.pin = pin_pages(run, link.host_window);
    }
  }
}

void Chain::begin(const ConstBlock& input) {
  begin(nullptr, nullptr, 0);
  lent_ = Block::dense(const_cast<std::byte*>(input.data), pass_.stages.front().input, pass_.pattern);
  lent_->slice_stride = input.slice_stride;
}

void Chain::begin(BlockReader* reader, Source* replayed, std::size_t replay_stage) {
  reader_ = reader;
  lent_.reset();
  replayed_ = replayed;
  replay_stage_ = replay_stage;
  for (std::size_t stage = 1; stage < links_.size(); ++stage) {
    const std::size_t first = pass_.stages[stage - 1].slices.begin;
    links_[stage].held = {first, first};
  }
}

std::unique_ptr<Event> Chain::arrival() const {
  return pass_.stages.back().uses_device() ? device_->downloads().record() : nullptr;
}

std::unique_ptr<Event> Chain::end_of_upload(std::size_t stage) const {
  return pass_.stages[stage].kind == StagePlan::Kind::upload ? device_->uploads().record() : nullptr;
}

void Chain::prepare(Range slices) {
  std::size_t stage = links_.size() - 1;
  while (pass_.stages[stage].in_place) --stage;
  if (stage > replay_stage_) pull(stage, slices.piece(slices.begin, pass_.stages[stage].batch));
}

void Chain::fill_from(std::size_t stage, const Block& output) {
  if (replayed_ != nullptr && stage == replay_stage_) {
    const TimeAccount::Entry entry(run_.time, Activity::reading);
    return replayed_->read(output);
  }
  const StagePlan& plan = pass_.stages[stage];
  std::size_t filled = output.slices.begin;
  for (std::size_t next = output.slices.begin; next < output.slices.end;) {
    Range slices = output.slices.piece(next, plan.batch);
    if (plan.in_place) {
      // No more at a time than the earlier stage needs to be efficient, so that the data are still in the
      // cache.
      if (filled < slices.end) {
        const Range more = output.slices.piece(filled, std::max(plan.batch, pass_.granule(stage - 1)));
        fill_from(stage - 1, output.part(more));
        filled = more.end;
      }
      run_stage(stage, output.part(slices), output.part(slices));
    } else if (stage > 0) {
      run_stage(stage, pull(stage, slices), output.part(slices));
      links_[stage].uploaded = end_of_upload(stage);
    } else if (lent_) {
      run_stage(stage, lent_->part(slices), output.part(slices));
    } else {
      const Block lent = reader_->acquire(slices);
      slices = lent.slices;
      run_stage(stage, lent, output.part(slices));
      reader_->release(lent, end_of_upload(stage));
    }
    next = slices.end;
  }
}

Block Chain::pull(std::size_t stage, Range slices) {
  const StagePlan& plan = pass_.stages[stage];
  Link& link = links_[stage];
  const auto window = [&](Range held) {
    return Block::at(plan.reads_device() ? link.device_window.data() : link.host_window.data(), plan.input,
                     pass_.pattern, held);
  };
  const Range wanted = slices.widened(plan.halo, plan.input.shape.slices(pass_.pattern));
  if (lent_ && stage == 1 && pass_.stages.front().only_copies()) return lent_->part(wanted);
  const Range supply = pass_.stages[stage - 1].slices;
  const std::size_t granule = pass_.granule(stage - 1);
  if (link.uploaded && !link.held.contains(wanted)) {
    const TimeAccount::Entry entry(run_.time, Activity::device);
    link.uploaded->wait();
  }
  // A share may want only the end of the first slab that is made for it.
  while (link.held.end < wanted.begin) {
    link.held = supply.piece(link.held.end, granule);
    fill_from(stage - 1, window(link.held));
  }
  if (!link.held.contains(wanted)) {
    const std::size_t end = supply.piece(supply.begin, round_up(wanted.end - supply.begin, granule)).end;
    const bool has_room = plan.slack > 0 && end - link.held.begin <= pass_.window_slices(stage);
    const Range kept{has_room ? link.held.begin : wanted.begin, link.held.end};
    if (kept.begin > link.held.begin && !kept.empty())
      slide(stage, window(link.held).part(kept), window(kept));
    link.held = {kept.begin, end};
    if (link.held.size() > pass_.window_slices(stage))
      throw std::logic_error("a window is smaller than its stage needs");
    fill_from(stage - 1, window(link.held).part({kept.end, link.held.end}));
  }
  return window(link.held).part(wanted);
}

void Chain::slide(std::size_t stage, const Block& from, const Block& to) {
  const TimeAccount::Entry entry(run_.time, Activity::computing);
  if (!pass_.stages[stage].reads_device()) return copy_on_host(from, to, run_.workers);
  transfer_slices(from, to, device_->compute(), &Stream::copy);
}

void Chain::run_stage(std::size_t stage, const Block& input, const Block& output) {
  if (run_.wants_to_stop()) throw Interrupted();
  const TimeAccount::Entry entry(run_.time,
                                 pass_.stages[stage].uses_device() ? Activity::device : Activity::computing);
  if (!pass_.stages[stage].observes) return links_[stage].stage->run(input, output);
  const Range own = output.slices.overlap(pass_.stages.back().slices);
  if (own.empty()) return;
  Block none = output.part(own);
  none.data = nullptr;
  links_[stage].stage->run(output.part(own), none);
}

void Chain::finish(std::size_t first) {
  if (device_) device_->finish_timings();
  for (std::size_t stage = first; stage < links_.size(); ++stage) links_[stage].stage->finish();
}

}  // namespace sinoflow::inline runtime
