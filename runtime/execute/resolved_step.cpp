#include "runtime/execute/resolved_step.hpp"

#include <fmt/format.h>

#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

/// Buffers and files were sized before any side output was known.
void check_planned_shape(const Shape& shape, const TracedStep& traced, const SideOutputs& known) {
  const Shape& planned = traced.output().shape;
  if (shape == planned) return;
  std::vector<std::string> values;
  for (const Argument& argument : traced.step->arguments) {
    if (!argument.link) continue;
    const Value& value = known.at(argument.link->step).at(argument.link->side_output);
    values.push_back(fmt::format("'{}: {}'", argument.parameter, value.to_yaml()));
  }
  throw Error(fmt::format("with {} its output would be {} x {} x {}, not the {} x {} x {} that was planned",
                          listed(values, "and"), shape.angles, shape.rows, shape.columns, planned.angles,
                          planned.rows, planned.columns),
              "If that is meant, write the values in place of the references.");
}

}  // namespace

ResolvedStep::ResolvedStep(const RunContext& run, std::size_t index, const Volume& input)
    : StepReporter(run, index),
      method_(instantiate(step(), &run.record.side_outputs)),
      is_resumed_(run.plan.trace[index].gives_answer() && !run.record.side_outputs[index].empty()) {
  on_behalf_of(step(), [&] {
    const Needs needs = method_->plan(input);
    const TracedStep& traced = run.plan.trace[index];
    // The dark and the flat are another input.
    if (traced.changes_data() && input.shape == traced.input.shape)
      check_planned_shape(needs.output.shape, traced, run.record.side_outputs);
    for (const std::string& warning : needs.warnings) warn(warning);
    // The planner has checked the objections that it knew of. A side output can bring another.
    if (needs.objection && !traced.needs.objection) throw Error(*needs.objection);
  });
}

void StepReporter::warn(const std::string& message) {
  run_.observer.warn(step().name.method + ": " + message);
}

void StepReporter::publish(const std::string& side_output, const Value& value) {
  run_.record.side_outputs[index_][side_output] = value;
  run_.observer.published(step(), side_output, value);
}

}  // namespace sinoflow
