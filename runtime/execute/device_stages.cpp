#include "runtime/execute/device_stages.hpp"

#include <algorithm>

#include "runtime/core/stopwatch.hpp"
#include "runtime/method/device_method.hpp"
#include "runtime/plan/device_model.hpp"

namespace sinoflow {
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
  Transfer(const StagePlan& plan, DevicePass& device, Pattern pattern)
      : device_(device), slot_(device.allocate(owners::blocks, slot_bytes(plan, pattern))) {}

 protected:
  using Move = void (Stream::*)(void*, const void*, Bytes);

  /// Queues the two ranges, each once the other has done with the slot. Returns the end of the first.
  std::unique_ptr<Event> relay(const Block& input, Stream& first, Move in, const Block& output,
                               Stream& second, Move out) {
    Block slot = input;
    slot.data = slot_.data();
    if (emptied_) first.wait_for(*emptied_);
    transfer_slices(input, slot, [&](auto... arguments) { (first.*in)(arguments...); });
    std::unique_ptr<Event> filled = first.record();
    second.wait_for(*filled);
    transfer_slices(slot, output, [&](auto... arguments) { (second.*out)(arguments...); });
    emptied_ = second.record();
    return filled;
  }

  DevicePass& device_;
  std::unique_ptr<Event> emptied_;

 private:
  DeviceBuffer slot_;
};

class Upload : public Transfer {
 public:
  using Transfer::Transfer;

  // The host's block is lent only for this call.
  void run(const Block& input, const Block& output) override {
    relay(input, device_.uploads(), &Stream::upload, output, device_.compute(), &Stream::copy)->wait();
  }
};

class Download : public Transfer {
 public:
  Download(const StagePlan& plan, DevicePass& device, Pattern pattern, bool waits)
      : Transfer(plan, device, pattern), waits_(waits) {}

  void run(const Block& input, const Block& output) override {
    relay(input, device_.compute(), &Stream::copy, output, device_.downloads(), &Stream::download);
    if (waits_) emptied_->wait();
  }

 private:
  bool waits_;
};

class Convert : public Stage {
 public:
  Convert(std::size_t step, DevicePass& device) : step_(step), device_(device) {}

  void run(const Block& input, const Block& output) override {
    device_.queue_timed(step_, Timing::Kind::overhead, output.slices,
                        [&] { device_.compute().convert_to_float(input, output); });
  }

 private:
  std::size_t step_;
  DevicePass& device_;
};

class Clean : public Stage {
 public:
  Clean(std::size_t step, const StageSetting& setting, DevicePass& device)
      : step_(step),
        run_(setting.run),
        own_(setting.own),
        device_(device),
        value_counts_(device.allocate(owners::counters, cleaning_counter_bytes)) {
    device.compute().clear(value_counts_.data(), cleaning_counter_bytes);
  }

  void run(const Block& /*input*/, const Block& output) override {
    auto* const counted = reinterpret_cast<ValueCounts*>(value_counts_.data());
    device_.queue_timed(step_, Timing::Kind::overhead, output.slices, [&] {
      split_at_halo(output.slices, own_, [&](Range part, bool is_halo) {
        device_.compute().zero_non_finite(output.part(part), is_halo ? counted + 1 : counted);
      });
    });
    values_ += output.slices.overlap(own_).size() * output.lines * output.columns;
  }

  void finish() override {
    ValueCounts value_counts;
    device_.compute().download(&value_counts, value_counts_.data(), sizeof(value_counts));
    device_.compute().finish();
    check_cleaned_values(run_, step_, value_counts, values_);
  }

 private:
  std::size_t step_;
  RunContext run_;
  const Range& own_;
  DevicePass& device_;
  DeviceBuffer value_counts_;
  std::size_t values_ = 0;
};

class Compute : public Stage {
 public:
  Compute(std::size_t step, std::size_t batch, const StageSetting& setting, DevicePass& device)
      : traced_(setting.run.plan.trace[step]),
        resolved_(setting.run, step, traced_.input),
        method_(resolved_.method().on_device()),
        counting_(dynamic_cast<CountingDeviceMethod*>(method_.get())),
        own_(setting.own),
        device_(device),
        reducer_(setting.run.communicator),
        batch_(batch),
        references_(setting.references.seen_by(traced_)),
        tables_(device.allocate(tables_owner(resolved_.step()), method_->footprint(batch).tables)) {
    const Stopwatch watch;
    Arena tables(tables_.bytes());
    DeviceContext starting = context();
    on_behalf_of(resolved_.step(), [&] { method_->start(tables, starting); });
    setting.run.record.step_seconds[step] += watch.seconds();
    setting.run.record.ran_on_device[step] = true;
  }

  void run(const Block& input, const Block& output) override {
    Block lent = output;
    if (!traced_.changes_data()) lent.data = nullptr;
    device_.queue_timed(resolved_.index(), Timing::Kind::method, output.slices,
                        [&] { queue_work(input, lent); });
  }

  void finish() override {
    if (resolved_.is_resumed()) return;
    DeviceContext finishing = context();
    on_behalf_of(resolved_.step(), [&] { method_->finish(finishing); });
  }

 private:
  void queue_work(const Block& input, const Block& output) {
    if (counting_ == nullptr) {
      DeviceContext running = context();
      return method_->run(input, output, running);
    }
    split_at_halo(output.slices, own_, [&](Range part, bool is_halo) {
      DeviceContext running = context();
      if (is_halo) return counting_->transform(input.part(part), output.part(part), running, true);
      counting_->run(input.part(part), output.part(part), running);
    });
  }

  DeviceContext context() {
    return {device_.compute(), Arena(device_.scratch()), batch_, references_, resolved_, reducer_};
  }

  const TracedStep& traced_;
  ResolvedStep resolved_;
  std::unique_ptr<DeviceMethod> method_;
  /// The same, if it is one.
  CountingDeviceMethod* counting_;
  const Range& own_;
  DevicePass& device_;
  Reducer& reducer_;
  std::size_t batch_;
  References references_;
  DeviceBuffer tables_;
};

}  // namespace

std::unique_ptr<Stage> make_device_stage(const StagePlan& plan, const StageSetting& setting,
                                         DevicePass& device, bool last) {
  if (plan.kind == StagePlan::Kind::upload) return std::make_unique<Upload>(plan, device, setting.pattern);
  if (plan.kind == StagePlan::Kind::download)
    return std::make_unique<Download>(plan, device, setting.pattern, !last);
  const LineOperation& operation = plan.operations.front();
  switch (operation.kind) {
    case LineOperation::Kind::convert: return std::make_unique<Convert>(operation.step, device);
    case LineOperation::Kind::clean: return std::make_unique<Clean>(operation.step, setting, device);
    default: return std::make_unique<Compute>(operation.step, plan.batch, setting, device);
  }
}

}  // namespace sinoflow
