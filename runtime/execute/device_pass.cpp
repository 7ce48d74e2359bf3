#include "runtime/execute/device_pass.hpp"

#include <algorithm>

#include "runtime/core/stopwatch.hpp"
#include "runtime/execute/live_method.hpp"
#include "runtime/method/device_method.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow::inline runtime {
namespace {

/// Visits the runs of `slices` that lie before, within and after `own`.
void split_at_halo(Range slices, Range own, FunctionRef<void(Range part, bool is_halo)> visit) {
  const auto visit_within = [&](Range bounds, bool is_halo) {
    if (const Range part = slices.overlap(bounds); !part.empty()) visit(part, is_halo);
  };
  visit_within({0, own.begin}, true);
  visit_within(own, false);
  visit_within({own.end, std::max(own.end, slices.end)}, true);
}

/// Slices cross the bus through a slot of their own. The buffers that the kernels use are then taken up only
/// by a copy within the device, and the next batch can travel while this one is computed.
class Transfer : public Stage {
 public:
  Transfer(const StagePlan& plan, DevicePass& device, Pattern pattern, bool is_last)
      : device_(device),
        slot_(device.allocate(owners::blocks, slot_bytes(plan, pattern))),
        is_upload_(plan.kind == StagePlan::Kind::upload),
        is_last_(is_last) {}

  /// Queues the two copies, each once the other has done with the slot.
  void run(const Block& input, const Block& output) override {
    Stream& first = is_upload_ ? device_.uploads() : device_.compute();
    Stream& second = is_upload_ ? device_.compute() : device_.downloads();
    Block slot = input;
    slot.data = slot_.data();
    if (emptied_) first.wait_for(*emptied_);
    transfer_slices(input, slot, first, is_upload_ ? &Stream::upload : &Stream::copy);
    const std::unique_ptr<Event> filled = first.record();
    second.wait_for(*filled);
    transfer_slices(slot, output, second, is_upload_ ? &Stream::copy : &Stream::download);
    emptied_ = second.record();
    // A stage on the host is about to use the slices.
    if (!is_upload_ && !is_last_) emptied_->wait();
  }

 private:
  DevicePass& device_;
  std::unique_ptr<Event> emptied_;
  DeviceBuffer slot_;
  bool is_upload_;
  bool is_last_;
};

class Convert : public Stage {
 public:
  Convert(std::size_t step, DevicePass& device) : step_(step), device_(device) {}

  void run(const Block& input, const Block& output) override {
    device_.queue_timed({step_}, Timing::Kind::overhead, output.slices,
                        [&] { device_.compute().convert_to_float(input, output); });
  }

 private:
  std::size_t step_;
  DevicePass& device_;
};

/// What the cleaning after one step has found.
class CleanedValues {
 public:
  CleanedValues(std::size_t step, const StageSetting& setting, DevicePass& device)
      : step_(step),
        run_(setting.run),
        device_(device),
        value_counts_(device.allocate(owners::counters, cleaning_counter_bytes)) {
    device.compute().clear(value_counts_.data(), cleaning_counter_bytes);
  }

  /// Where a kernel is to add what it finds in these slices.
  ValueCounts* counts_for(const Block& block, bool is_halo) {
    if (!is_halo) values_ += block.slices.size() * block.lines * block.columns;
    return reinterpret_cast<ValueCounts*>(value_counts_.data()) + (is_halo ? 1 : 0);
  }

  void check() const {
    ValueCounts value_counts;
    device_.compute().download(&value_counts, value_counts_.data(), sizeof(value_counts));
    device_.compute().finish();
    check_cleaned_values(run_, step_, value_counts, values_);
  }

 private:
  std::size_t step_;
  RunContext run_;
  DevicePass& device_;
  DeviceBuffer value_counts_;
  std::size_t values_ = 0;
};

class Clean : public Stage {
 public:
  Clean(std::size_t step, const StageSetting& setting, DevicePass& device)
      : step_(step), own_(setting.own), device_(device), found_(step, setting, device) {}

  void run(const Block& /*input*/, const Block& output) override {
    device_.queue_timed({step_}, Timing::Kind::overhead, output.slices, [&] {
      split_at_halo(output.slices, own_, [&](Range part, bool is_halo) {
        device_.compute().zero_non_finite(output.part(part), found_.counts_for(output.part(part), is_halo));
      });
    });
  }

  void finish() override { found_.check(); }

 private:
  std::size_t step_;
  const Range& own_;
  DevicePass& device_;
  CleanedValues found_;
};

/// A device method, with the conversion, the pointwise methods and the cleaning that its kernel does too.
class Compute : public Stage {
 public:
  Compute(const StagePlan& plan, const StageSetting& setting, DevicePass& device)
      : own_(setting.own), device_(device), reducer_(setting.run.communicator), batch_(plan.batch) {
    for (const LineOperation& operation : plan.operations) {
      if (operation.kind == LineOperation::Kind::clean)
        members_.back().cleaned.emplace(operation.step, setting, device);
      if (!operation.is_method()) continue;
      start(members_.emplace_back(setting, operation.step), setting.run.record);
      steps_.push_back(operation.step);
    }
  }

  void run(const Block& input, const Block& output) override {
    device_.queue_timed(steps_, Timing::Kind::method, output.slices, [&] { queue_work(input, output); });
  }

  void finish() override {
    for (Member& member : members_) {
      DeviceContext finishing = context(member);
      if (!member.resolved.is_resumed())
        on_behalf_of(member.resolved.step(), [&] { member.method->finish(finishing); });
      if (member.cleaned) member.cleaned->check();
    }
  }

 private:
  struct Member {
    Member(const StageSetting& setting, std::size_t step)
        : resolved(setting.run, step, setting.run.plan.trace[step].input),
          method(resolved.method().on_device()),
          fusing(dynamic_cast<FusingDeviceMethod*>(method.get())),
          references(setting.references.seen_by(step)) {}

    ResolvedStep resolved;
    std::unique_ptr<DeviceMethod> method;
    /// The same, if it is one.
    FusingDeviceMethod* fusing;
    References references;
    DeviceBuffer tables;
    std::optional<CleanedValues> cleaned;
  };

  void start(Member& member, RunRecord& record) {
    member.tables =
        device_.allocate(tables_owner(member.resolved.step()), member.method->footprint(batch_).tables);
    const Stopwatch watch;
    Arena tables(member.tables.bytes());
    DeviceContext starting = context(member);
    on_behalf_of(member.resolved.step(), [&] { member.method->start(tables, starting); });
    record.step_seconds[member.resolved.index()] += watch.seconds();
    record.ran_on_device[member.resolved.index()] = true;
  }

  void queue_work(const Block& input, const Block& output) {
    for (const Member& member : members_)
      device_.compute().mark(member.resolved.step().name.method, input, output);
    Member& first = members_.front();
    if (DeviceContext running = context(first); first.fusing == nullptr)
      return first.method->run(input, output, running);
    split_at_halo(output.slices, own_, [&](Range part, bool is_halo) {
      FusedSteps fused;
      FusedStep* next = fused.steps;
      for (Member& member : members_) {
        FusedStep& step = *next++ = member.fusing->as_step();
        if (member.cleaned) step.value_counts = member.cleaned->counts_for(output.part(part), is_halo);
      }
      DeviceContext running = context(first);
      first.fusing->transform(input.part(part), output.part(part), running, is_halo, fused);
    });
  }

  DeviceContext context(Member& member) {
    return {device_.compute(), Arena(device_.scratch()), batch_,
            member.references, member.resolved,          reducer_};
  }

  const Range& own_;
  DevicePass& device_;
  Reducer& reducer_;
  std::size_t batch_;
  std::deque<Member> members_;
  std::vector<std::size_t> steps_;
};

}  // namespace

DevicePass::DevicePass(const PassPlan& pass, const RunContext& run)
    : run_(run),
      scratch_(allocate(owners::scratch, device_scratch_bytes(pass, run.plan.trace))),
      compute_(run.gpu->device.make_stream()),
      uploads_(run.gpu->device.make_stream()),
      downloads_(run.gpu->device.make_stream()) {}

void DevicePass::queue_timed(const std::vector<std::size_t>& steps, Timing::Kind kind, Range slices,
                             FunctionRef<void()> queue_work) {
  record_ended_timings();
  for (const std::size_t step : steps) ++run_.gpu->unfinished[step];
  std::unique_ptr<Event> start = compute_->record();
  queue_work();
  intervals_.push_back({steps, kind, slices, std::move(start), compute_->record()});
}

void DevicePass::finish_timings() {
  const TimeAccount::Entry entry(run_.time, Activity::device);
  compute_->finish();
  record_ended_timings();
}

void DevicePass::record_ended_timings() {
  for (; !intervals_.empty() && intervals_.front().end->has_passed(); intervals_.pop_front()) {
    const Interval& interval = intervals_.front();
    const double seconds = interval.end->seconds_since(*interval.start);
    run_.gpu->busy_seconds += seconds;
    for (const std::size_t step : interval.steps) {
      run_.add_time(step, interval.slices, seconds / static_cast<double>(interval.steps.size()),
                    interval.kind);
      if (--run_.gpu->unfinished[step] == 0) run_.gpu->unfinished.erase(step);
    }
  }
}

void transfer_slices(const ConstBlock& from, const Block& to, Stream& stream,
                     void (Stream::*transfer)(void*, const void*, Bytes)) {
  for (std::size_t slice = from.slices.begin; slice < from.slices.end; ++slice) {
    (stream.*transfer)(to.slice(slice).data(), from.slice(slice).data(), from.slice(slice).size());
  }
}

std::unique_ptr<Stage> make_device_stage(const StagePlan& plan, const StageSetting& setting,
                                         DevicePass& device, bool last) {
  if (plan.kind != StagePlan::Kind::device)
    return std::make_unique<Transfer>(plan, device, setting.pattern, last);
  const LineOperation& operation = plan.operations.back();
  if (plan.operations.size() > 1) return std::make_unique<Compute>(plan, setting, device);
  switch (operation.kind) {
    case LineOperation::Kind::convert: return std::make_unique<Convert>(operation.step, device);
    case LineOperation::Kind::clean: return std::make_unique<Clean>(operation.step, setting, device);
    default: return std::make_unique<Compute>(plan, setting, device);
  }
}

}  // namespace sinoflow::inline runtime
