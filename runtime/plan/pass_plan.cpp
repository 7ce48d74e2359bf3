#include "runtime/plan/pass_plan.hpp"

#include <algorithm>

namespace sinoflow {
namespace {

class PassBuilder {
 public:
  PassBuilder(const Trace& trace, const Volume& input, Pattern pattern)
      : trace_(trace), volume_(input), pass_{.pattern = pattern} {}

  void add_step(std::size_t index) {
    const TracedStep& step = trace_[index];
    if (step.kind == StepKind::exporter) return add_output({Output::Kind::exported, index});
    if (step.changes_data()) write_pending_outputs();
    if (step.changes_data() && step.needs.input != volume_.dtype) {
      add_operation(LineOperation::Kind::convert, index, volume_.as(DType::f32));
    }
    if (step.kind == StepKind::block) {
      add_block_stage(index);
    } else {
      add_operation(step.changes_data() ? LineOperation::Kind::transform : LineOperation::Kind::observe,
                    index, step.output());
    }
    if (step.is_cleaned) add_operation(LineOperation::Kind::clean, index, volume_);
  }

  void add_output(Output output) { pass_.outputs.push_back(output); }

  PassPlan finish(Range slices) {
    ensure_first_stage();
    const std::size_t length = volume_.shape.slices(pass_.pattern);
    for (auto stage = pass_.stages.rbegin(); stage != pass_.stages.rend(); ++stage) {
      stage->slices = slices;
      slices = slices.widened(stage->halo, length);
    }
    return std::move(pass_);
  }

 private:
  void ensure_first_stage() {
    if (pass_.stages.empty()) pass_.stages.push_back({.input = volume_, .output = volume_});
  }

  /// The data are about to change, so whatever still wants them cannot wait for the writing thread.
  void write_pending_outputs() {
    for (const Output& output : pass_.outputs) {
      ensure_first_stage();
      pass_.stages.push_back({.kind = StagePlan::Kind::output,
                              .written = output,
                              .input = volume_,
                              .output = volume_,
                              .in_place = true});
    }
    pass_.outputs.clear();
  }

  void add_operation(LineOperation::Kind kind, std::size_t step, const Volume& output) {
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
    const std::size_t halo = std::min(step.needs.halo[pass_.pattern], volume_.shape.slices(pass_.pattern));
    if (halo > 0 || !step.changes_data()) ensure_first_stage();
    pass_.stages.push_back({.kind = StagePlan::Kind::block,
                            .step = index,
                            .input = volume_,
                            .output = step.output(),
                            .in_place = !pass_.stages.empty() && step.needs.effect != Effect::transforms,
                            .halo = halo,
                            .lanes = step.needs.lanes});
    volume_ = step.output();
  }

  const Trace& trace_;
  Volume volume_;
  PassPlan pass_;
};

}  // namespace

bool StagePlan::does(std::size_t index) const {
  if (kind == Kind::block) return step == index;
  return std::any_of(operations.begin(), operations.end(), [&](const LineOperation& operation) {
    return operation.is_method() && operation.step == index;
  });
}

std::size_t PassPlan::granule(std::size_t stage) const {
  const std::size_t own = stages[stage].lanes > 1 ? stages[stage].batch : 1;
  return stages[stage].in_place ? std::max(own, granule(stage - 1)) : own;
}

std::size_t PassPlan::window_slices(std::size_t stage) const {
  if (stage == 0 || stages[stage].in_place) return 0;
  return std::min(stages[stage].batch + 2 * stages[stage].halo + granule(stage - 1) - 1,
                  stages[stage - 1].slices.size());
}

std::vector<Output> PassPlan::all_outputs() const {
  std::vector<Output> all;
  for (const StagePlan& stage : stages) {
    if (stage.kind == StagePlan::Kind::output) all.push_back(stage.written);
  }
  all.insert(all.end(), outputs.begin(), outputs.end());
  return all;
}

PassPlan outline_pass(const Trace& trace, const Volume& input, Range steps, Pattern pattern,
                      const std::vector<std::size_t>& skipped) {
  PassBuilder builder(trace, input, pattern);
  for (std::size_t index = steps.begin; index < steps.end; ++index) {
    if (std::find(skipped.begin(), skipped.end(), index) == skipped.end()) builder.add_step(index);
    if (trace[index].step->saved_as) builder.add_output({Output::Kind::saved, index});
  }
  return builder.finish({0, input.shape.slices(pattern)});
}

PassPlan outline_probe(const Trace& trace, std::size_t first_step, std::size_t observer) {
  const Sample sample = trace[observer].needs.sample.value();
  PassBuilder builder(trace, trace[first_step].input, sample.pattern);
  for (std::size_t index = first_step; index < observer; ++index) {
    if (trace[index].changes_data()) builder.add_step(index);
  }
  builder.add_step(observer);
  return builder.finish(sample.slices);
}

}  // namespace sinoflow
