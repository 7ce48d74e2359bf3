#include "engine/run/run.hpp"

#include "engine/engine.hpp"
#include "engine/look/job_survey.hpp"

namespace sinoflow::engine {
namespace {

RunResult run_to_memory(const Request& request, Observer& observer, const std::stop_token& stop) {
  const StopRequest stop_request{stop, request.owner};
  Job job(request);
  JobSurvey survey(job, job.resources(request.reslice_dir), observer, stop_request);
  Communicator alone;
  survey.run(alone);
  Resources resources = job.resources(request.reslice_dir);
  const DeviceChoice device = job.choose_device(resources);
  const Plan plan = job.plan(resources);
  survey.explain_refusal({});
  RunReporter reporter(observer, stop_request);
  for (const std::string& warning : device.warnings()) reporter.warn(warning);
  for (const std::string& warning : plan.warnings) reporter.warn(warning);
  if (const std::optional<Finding>& finding = survey.finding()) finding->pass_on(reporter);
  MemoryRun done =
      run_into_memory(plan, job.scan(), request.reslice_dir.value_or(""), device.device(), reporter);
  return {.volumes = std::move(done.volumes),
          .side_outputs = published_values(plan, done.record),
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
