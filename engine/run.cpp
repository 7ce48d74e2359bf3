#include "engine/run/run.hpp"

#include "engine/engine.hpp"

namespace sinoflow::engine {
namespace {

RunResult run_to_memory(const Request& request, Observer& observer, const std::stop_token& stop) {
  const PlannedJob planned = plan(request);
  RunReporter reporter(observer, {stop, request.owner});
  for (const std::string& warning : planned.device.warnings()) reporter.warn(warning);
  for (const std::string& warning : planned.plan.warnings) reporter.warn(warning);
  MemoryRun done = run_into_memory(planned.plan, planned.job->scan(), request.reslice_dir.value_or(""),
                                   planned.device.device(), reporter);
  return {.volumes = std::move(done.volumes),
          .side_outputs = published_values(planned.plan, done.record),
          .warnings = reporter.warnings()};
}

RunResult run_to_folder(const Request& request, Observer& observer, const std::stop_token& stop) {
  Communicator alone;
  const Outcome outcome = run_into_folder(request, alone, observer, stop);
  if (outcome.fault && outcome.fault->kind == Fault::Kind::stopped) throw Interrupted();
  if (outcome.fault) throw Error(outcome.fault->message);
  // From the report, which a run that had finished before has too.
  const Value report = read_report(outcome.folder);
  RunResult result{.folder = outcome.folder, .side_outputs = report.at("side_outputs")};
  for (const Value& warning : report.at("warnings").list()) result.warnings.push_back(warning.text());
  return result;
}

}  // namespace

RunResult run(const Request& request, Observer& observer, const std::stop_token& stop) {
  return request.to_memory ? run_to_memory(request, observer, stop) : run_to_folder(request, observer, stop);
}

}  // namespace sinoflow::engine
