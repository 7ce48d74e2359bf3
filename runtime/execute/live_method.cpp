#include "runtime/execute/live_method.hpp"

#include <fmt/format.h>

#include "runtime/core/stopwatch.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow::inline runtime {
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

LiveMethod::LiveMethod(const RunContext& run, std::size_t step, const Volume& input, std::size_t batch,
                       std::span<std::byte> scratch, References references)
    : run_(run),
      resolved_(run, step, input),
      batch_(batch),
      scratch_(scratch),
      references_(references),
      footprint_(resolved_.method().footprint(batch)),
      tables_(run.budget, tables_owner(resolved_.step()), footprint_.all_tables(run.workers.count())) {
  if (footprint_.scratch(run.workers.count()) > scratch.size()) {
    throw std::logic_error(resolved_.step().name.method + " needs more scratch than it was planned with");
  }
  Arena tables(tables_.bytes());
  run_.record.step_seconds[step] +=
      call([&](Context& context) { resolved_.method().start(tables, context); });
}

void LiveMethod::run(const Block& input, const Block& output) {
  auto& method = dynamic_cast<BlockMethod&>(resolved_.method());
  run_.add_time(resolved_.index(), output.slices,
                call([&](Context& context) { method.run(input, output, context); }));
}

void LiveMethod::finish() {
  if (resolved_.is_resumed()) return;
  run_.record.step_seconds[resolved_.index()] +=
      call([&](Context& context) { resolved_.method().finish(context); });
}

double LiveMethod::call(FunctionRef<void(Context&)> action) {
  Context context(run_.workers, footprint_, scratch_, batch_, resolved_, run_.communicator);
  context.references = references_;
  const Stopwatch watch;
  on_behalf_of(resolved_.step(), [&] { action(context); });
  return watch.seconds();
}

}  // namespace sinoflow::inline runtime
