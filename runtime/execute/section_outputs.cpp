#include "runtime/execute/section_outputs.hpp"

#include "runtime/core/stopwatch.hpp"

namespace sinoflow::inline runtime {
namespace {

/// The output of step `last`, with what it measures now that the side outputs before it are known.
Volume resolved_output(const RunContext& run, std::size_t last) {
  Quantity quantity = run.plan.scan.volume.quantity;
  for (const TracedStep& step : std::span(run.plan.trace).first(last + 1)) {
    if (step.needs.quantity == Quantity{}) {
      quantity = quantity_after(step.needs, quantity);
      continue;
    }
    Volume input = step.input;
    input.quantity = quantity;
    const std::unique_ptr<Method> method = instantiate(*step.step, &run.record.side_outputs);
    on_behalf_of(*step.step, [&] { quantity = quantity_after(method->plan(input), quantity); });
  }
  Volume output = run.plan.trace[last].output();
  output.quantity = quantity;
  return output;
}

Product make_product(const RunContext& run, const SectionPlan& section, const Output& output,
                     const Volume& volume, const SideOutputs* known) {
  Product product{output.name(run.plan.trace), volume, section.pattern};
  if (output.kind == Output::Kind::saved) return product;
  const std::shared_ptr<Method> exporter = instantiate(*run.plan.trace[output.step].step, known);
  exporter->plan(product.volume);
  product.exporter = std::dynamic_pointer_cast<const Exporter>(exporter);
  return product;
}

}  // namespace

Product product_of(const RunContext& run, const SectionPlan& section, const Output& output) {
  return make_product(run, section, output, run.plan.trace[output.step].output(), nullptr);
}

SectionOutputs::SectionOutputs(const RunContext& run, const SectionPlan& section, ResultStorage& results,
                               const ResumedWork& resumed)
    : run_(run), results_(results), resumed_(resumed) {
  for (const Output& output : section.pass.value().all_outputs()) {
    if (resumed.of(output.name(run.plan.trace)).is_published) continue;
    const Volume volume = resolved_output(run, output.step);
    const Open& open = open_[output] = {make_product(run, section, output, volume, &run.record.side_outputs)};
    if (run.communicator.is_root()) results.create(open.product);
  }
  run.communicator.barrier();
  for (auto& [output, open] : open_) open.sink = results.open(open.product, run.budget, run.workers);
}

void SectionOutputs::write(const Output& output, const ConstBlock& block) {
  const auto found = open_.find(output);
  if (found == open_.end()) return;
  const Open& open = found->second;
  const Stopwatch watch;
  for (const Range slices : resumed_.of(open.product.name).slices.gaps_in(block.slices))
    open.sink->write(block.part(slices));
  // An exporter does nothing else, so no other thread adds to its time.
  if (open.product.exporter) run_.add_time(output.step, block.slices, watch.seconds());
}

std::optional<Block> SectionOutputs::lend(const Output& output) const {
  const auto found = open_.find(output);
  return found == open_.end() ? std::nullopt : found->second.sink->lend();
}

void SectionOutputs::publish() {
  const TimeAccount::Entry entry(run_.time, Activity::writing);
  for (auto& [output, open] : open_) {
    open.sink->finish();
    open.sink.reset();
  }
  run_.communicator.barrier();
  for (const auto& [output, open] : open_) {
    if (run_.communicator.is_root()) results_.publish(open.product, run_.budget);
  }
  run_.communicator.barrier();
}

}  // namespace sinoflow::inline runtime
