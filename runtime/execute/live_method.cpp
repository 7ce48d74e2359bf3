#include "runtime/execute/live_method.hpp"

#include "runtime/core/stopwatch.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow {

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

void LiveMethod::run(const ConstBlock& input, const Block& output) {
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

}  // namespace sinoflow
