#include "runtime/plan/pass_plan.hpp"

#include <algorithm>

namespace sinoflow::inline runtime {
namespace {

class PassBuilder {
 public:
  PassBuilder(const Trace& trace, const Volume& input, Pattern pattern, bool uses_device,
              bool replays = false)
      : trace_(trace),
        volume_(input),
        uses_device_(uses_device),
        replays_(replays),
        pass_{.pattern = pattern} {}

  void add_step(std::size_t index) {
    const TracedStep& step = trace_[index];
    if (step.kind == StepKind::exporter) return add_output({Output::Kind::exported, index});
    const bool runs_on_device = uses_device_ && step.device_method != nullptr;
    if (step.changes_data()) write_pending_outputs(runs_on_device);
    move_data(runs_on_device);
    if (step.changes_data() && step.needs.input != volume_.dtype) {
      add_operation(LineOperation::Kind::convert, index, volume_.as(DType::f32));
    }
    if (step.kind == StepKind::block && !on_device_) {
      add_block_stage(index);
    } else {
      add_operation(step.changes_data() ? LineOperation::Kind::transform : LineOperation::Kind::observe,
                    index, step.output());
    }
    if (step.needs.slab > 0) {
      pass_.stages.back().batch = step.needs.slab;
      pass_.stages.back().has_slab = true;
    }
    if (step.is_cleaned) add_operation(LineOperation::Kind::clean, index, volume_);
  }

  /// What these steps do to the data, without their observers and their files.
  void add_changes(Range steps) {
    for (std::size_t index = steps.begin; index < steps.end; ++index) {
      if (trace_[index].changes_data()) add_step(index);
    }
  }

  void add_output(Output output) { pass_.outputs.push_back(output); }

  /// Where the data are about to change, whatever still wants them cannot wait for the writing thread.
  void write_pending_outputs(bool goes_on_on_device = false) {
    for (const Output& output : pass_.outputs) {
      // Slices that are replayed enter the pass on the host.
      move_data(on_device_ && goes_on_on_device && !replays_);
      ensure_first_stage();
      pass_.stages.push_back({.kind = StagePlan::Kind::output,
                              .written = output,
                              .queued = on_device_ ? 1U : 0U,
                              .writes_from_device = on_device_,
                              .input = volume_,
                              .output = volume_,
                              .in_place = true,
                              .observes = true,
                              .lanes = on_device_ ? device_lanes : 1});
    }
    pass_.outputs.clear();
  }

  PassPlan finish(Range slices) {
    move_data(false);
    ensure_first_stage();
    pass_.select_slices(slices);
    pass_.writing.block = pass_.granule(pass_.stages.size() - 1);
    return std::move(pass_);
  }

 private:
  void ensure_first_stage() {
    if (pass_.stages.empty()) pass_.stages.push_back({.input = volume_, .output = volume_});
  }

  void move_data(bool to_device) {
    if (on_device_ == to_device) return;
    on_device_ = to_device;
    pass_.stages.push_back({.kind = to_device ? StagePlan::Kind::upload : StagePlan::Kind::download,
                            .input = volume_,
                            .output = volume_,
                            .lanes = device_lanes});
  }

  std::size_t halo_of(const TracedStep& step) const {
    return std::min(step.needs.halo[pass_.pattern], volume_.shape.slices(pass_.pattern));
  }

  FusingDeviceMethod::Fusion fusion_of(std::size_t step) const {
    const auto* const method = dynamic_cast<const FusingDeviceMethod*>(trace_[step].device_method.get());
    return method == nullptr ? FusingDeviceMethod::Fusion::none : method->fusion();
  }

  /// Whether the kernel of `stage` can do that too.
  bool can_fuse(const StagePlan& stage, const LineOperation& operation, DType made) const {
    using enum FusingDeviceMethod::Fusion;
    if (stage.kind != StagePlan::Kind::device || operation.kind == LineOperation::Kind::convert) return false;
    const auto methods = std::ranges::count_if(stage.operations, &LineOperation::is_method);
    const std::size_t first = stage.operations.front().step;
    if (methods == 0)
      return stage.input.dtype == DType::u16 && operation.step == first && fusion_of(first) != none;
    if (fusion_of(first) < (made == DType::f32 ? leads_floats : leads) || stage.output.dtype != DType::f32)
      return false;
    return operation.kind == LineOperation::Kind::clean ||
           (fusion_of(operation.step) == follows && methods < FusedSteps::most);
  }

  void add_device_stage(const LineOperation& operation, const Volume& output) {
    if (StagePlan& last = pass_.stages.back(); can_fuse(last, operation, output.dtype)) {
      last.operations.push_back(operation);
      volume_ = last.output = output;
      last.in_place = last.input.dtype == output.dtype;
      return;
    }

    const TracedStep& step = trace_[operation.step];
    const bool in_place =
        operation.is_method() ? step.needs.effect != Effect::transforms : !operation.writes_line();
    pass_.stages.push_back({.kind = StagePlan::Kind::device,
                            .operations = {operation},
                            .input = volume_,
                            .output = output,
                            .in_place = in_place,
                            .observes = operation.kind == LineOperation::Kind::observe,
                            .halo = operation.is_method() ? halo_of(step) : 0,
                            .lanes = device_lanes});
    volume_ = output;
  }

  void add_operation(LineOperation::Kind kind, std::size_t step, const Volume& output) {
    if (on_device_) return add_device_stage({kind, step, volume_.dtype}, output);
    if (pass_.stages.empty() || pass_.stages.back().kind != StagePlan::Kind::lines) {
      pass_.stages.push_back({.input = volume_});
    }
    StagePlan& stage = pass_.stages.back();
    stage.operations.push_back({kind, step, volume_.dtype});
    volume_ = stage.output = output;
    stage.in_place = pass_.stages.size() > 1 && stage.input.dtype == stage.output.dtype;
  }

  void add_block_stage(std::size_t index) {
    const TracedStep& step = trace_[index];
    const std::size_t halo = halo_of(step);
    if (halo > 0 || step.needs.slab > 0 || !step.changes_data()) ensure_first_stage();
    pass_.stages.push_back({.kind = StagePlan::Kind::block,
                            .step = index,
                            .input = volume_,
                            .output = step.output(),
                            .in_place = !pass_.stages.empty() && step.needs.effect != Effect::transforms,
                            .observes = !step.changes_data(),
                            .halo = halo,
                            .lanes = step.needs.lanes});
    volume_ = step.output();
  }

  const Trace& trace_;
  Volume volume_;
  bool uses_device_;
  bool replays_;
  /// Where the data are after the last stage.
  bool on_device_ = false;
  PassPlan pass_;
};

/// Runs whose halos meet become one, so that no stage gets a slice twice.
void add_run(PassPlan& probe, Range run) {
  if (!probe.runs.empty() && probe.made_for(run).begin < probe.made_for(probe.runs.back()).end) {
    probe.runs.back().end = run.end;
  } else {
    probe.runs.push_back(run);
  }
}

/// Stages in place get the blocks that the stage before them fills, so its slabs are theirs too.
Range in_whole_slabs(const PassPlan& pass, std::size_t stage, Range slices) {
  while (pass.stages[stage].in_place) --stage;
  const StagePlan& maker = pass.stages[stage];
  if (!maker.has_slab) return slices;
  return {round_down(slices.begin, maker.batch),
          std::min(round_up(slices.end, maker.batch), maker.output.shape.slices(pass.pattern))};
}

/// What an observer asks for, or the slices that hold the kept row of a branch.
Sample sample_for(const TracedStep& step, Pattern pattern) {
  if (!step.kept_row) return step.needs.sample.value();
  const Range all{0, step.output().shape.slices(pattern)};
  const std::size_t slab = std::max<std::size_t>(step.needs.slab, 1);
  return {pattern, {pattern == Pattern::sinogram ? all.piece(round_down(*step.kept_row, slab), slab) : all}};
}

}  // namespace

std::string Output::name(const Trace& trace) const {
  return kind == Kind::saved ? trace[step].step->saved_as.value() : trace[step].exporter().describe().name;
}

std::size_t Output::granule(const Trace& trace) const {
  return kind == Kind::saved ? 1 : trace[step].exporter().describe().granule;
}

bool StagePlan::does(std::size_t index) const {
  if (kind == Kind::block) return step == index;
  return std::ranges::any_of(operations, [&](const LineOperation& operation) {
    return operation.is_method() && operation.step == index;
  });
}

std::vector<Range> RingPlan::blocks_of(Range slices) const {
  std::vector<Range> blocks;
  for (std::size_t size = first_block == 0 ? block : first_block; !slices.empty();
       size = std::min(2 * size, block))
    slices.begin = blocks.emplace_back(slices.piece(slices.begin, size)).end;
  return blocks;
}

void PassPlan::select_slices(Range slices) {
  for (std::size_t stage = 0; stage < stages.size(); ++stage) stages[stage].slices = made_for(slices, stage);
}

Range PassPlan::made_for(Range slices, std::size_t stage) const {
  const std::size_t length = stages.back().output.shape.slices(pattern);
  for (std::size_t later = stages.size() - 1; later > stage; --later)
    slices = in_whole_slabs(*this, later, slices).widened(stages[later].halo, length);
  return in_whole_slabs(*this, stage, slices);
}

void PassPlan::size_for_longest(const std::vector<Range>& all) {
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    Range& longest = stages[stage].slices = {};
    for (const Range slices : all) {
      const Range made = slices.empty() ? slices : made_for(slices, stage);
      if (made.size() > longest.size()) longest = made;
    }
  }
}

std::size_t PassPlan::slab() const {
  std::size_t largest = 1;
  for (const StagePlan& stage : stages) largest = std::max(largest, stage.has_slab ? stage.batch : 1);
  return largest;
}

std::size_t PassPlan::granule(std::size_t stage) const {
  const std::size_t own = stages[stage].lanes > 1 || stages[stage].has_slab ? stages[stage].batch : 1;
  return stages[stage].in_place ? std::max(own, granule(stage - 1)) : own;
}

std::size_t PassPlan::window_slices(std::size_t stage) const {
  if (stage == 0 || stages[stage].in_place) return 0;
  // A halo, here or further on, shifts the requests against the granule.
  const bool is_shifted = std::any_of(stages.begin() + static_cast<std::ptrdiff_t>(stage), stages.end(),
                                      [](const StagePlan& later) { return later.halo > 0; });
  const std::size_t wanted = stages[stage].batch + 2 * stages[stage].halo + stages[stage].slack;
  return std::min(is_shifted ? wanted + granule(stage - 1) - 1 : std::max(wanted, granule(stage - 1)),
                  stages[stage - 1].slices.size());
}

bool PassPlan::uses_device() const { return std::ranges::any_of(stages, &StagePlan::uses_device); }

PassPlan PassPlan::queue_of(const StagePlan& stage) const {
  return {.pattern = pattern, .stages = {stage}, .writing = {.block = stage.batch, .depth = stage.queued}};
}

std::vector<Output> PassPlan::all_outputs() const {
  std::vector<Output> all;
  for (const StagePlan& stage : stages) {
    if (stage.kind == StagePlan::Kind::output) all.push_back(stage.written);
  }
  all.insert(all.end(), outputs.begin(), outputs.end());
  return all;
}

PassPlan outline_pass(const Trace& trace, const Volume& input, const SectionOutline& section, bool on_device,
                      bool replays) {
  PassBuilder builder(trace, input, section.pattern, on_device, replays);
  builder.add_changes(section.repeated);
  for (std::size_t index = section.steps.begin; index < section.steps.end; ++index) {
    if (std::ranges::find(section.probes, index) == section.probes.end()) builder.add_step(index);
    if (!trace[index].step->saved_as) continue;
    builder.add_output({Output::Kind::saved, index});
    if (replays) builder.write_pending_outputs();
  }
  return builder.finish({0, input.shape.slices(section.pattern)});
}

PassPlan outline_probe(const Trace& trace, const SectionOutline& section, std::size_t step, bool on_device) {
  const Sample sample = sample_for(trace[step], section.pattern);
  const std::size_t first = trace[step].kept_row ? step : section.repeated.begin;
  PassBuilder builder(trace, trace[first].input, sample.pattern, on_device);
  builder.add_changes({first, step});
  builder.add_step(step);
  PassPlan probe = builder.finish(sample.runs.front());
  for (const Range run : sample.runs) add_run(probe, run);
  probe.size_for_longest(probe.runs);
  return probe;
}

}  // namespace sinoflow::inline runtime
