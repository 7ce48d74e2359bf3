#include "runtime/run/live_method.hpp"

#include "runtime/run/stopwatch.hpp"

namespace sinoflow {

LiveMethod::LiveMethod(const Surroundings& run, std::size_t step, const Volume& input, std::size_t batch,
                       std::span<std::byte> scratch, References references)
    : run_(run),
      index_(step),
      step_(*run.plan.trace[step].step),
      batch_(batch),
      scratch_(scratch),
      references_(references),
      method_(instantiate(step_, &run.record.side_outputs)) {
  on_behalf_of(step_, [&] {
    for (const std::string& warning : method_->plan(input).warnings) LiveMethod::warn(warning);
  });
  footprint_ = method_->footprint(batch);
  if (footprint_.scratch(run.workers.count()) > scratch.size()) {
    throw std::logic_error(step_.name.method + " needs more scratch than it was planned with");
  }
  tables_ = Buffer(run.budget, step_.name.method + " tables", footprint_.tables);
  Arena tables(tables_.bytes());
  call([&](Context& context) { method_->start(tables, context); });
}

void LiveMethod::run(const ConstBlock& input, const Block& output) {
  call([&](Context& context) { dynamic_cast<BlockMethod&>(*method_).run(input, output, context); });
}

void LiveMethod::finish() {
  call([&](Context& context) { method_->finish(context); });
}

void LiveMethod::call(FunctionRef<void(Context&)> action) {
  Context context(run_.workers, footprint_, scratch_, batch_, *this);
  context.references = references_;
  const Stopwatch watch;
  on_behalf_of(step_, [&] { action(context); });
  run_.record.step_seconds[index_] += watch.seconds();
}

void LiveMethod::warn(const std::string& message) { run_.journal.warn(step_.name.method + ": " + message); }

void LiveMethod::publish(const std::string& side_output, const Value& value) {
  run_.record.side_outputs[index_][side_output] = value;
  run_.journal.published(step_, side_output, value);
}

}  // namespace sinoflow
