#include "engine/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/arrivals/follow.hpp"
#include "engine/engine.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/look/job_survey.hpp"
#include "engine/look/row_maker.hpp"
#include "engine/series/series.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::engine {
namespace {

/// A job into memory, surveyed and with its device.
struct MemoryJob {
  MemoryJob(const Request& request, Observer& observer, const std::stop_token& token)
      : stop{token, request.owner},
        job(request),
        survey(job, job.resources(request.reslice_dir), observer, stop),
        reporter(observer, stop) {
    Communicator alone;
    survey.run(alone);
    resources = job.resources(request.reslice_dir);
    device.emplace(job.choose_device(resources));
  }

  /// Throws what the survey refuses.
  void report(const std::vector<std::string>& warnings) {
    survey.explain_refusal({});
    for (const std::string& warning : device->warnings()) reporter.warn(warning);
    for (const std::string& warning : warnings) reporter.warn(warning);
    if (const std::optional<Finding>& finding = survey.finding()) finding->pass_on(reporter);
  }

  StopRequest stop;
  Job job;
  JobSurvey survey;
  RunReporter reporter;
  Resources resources;
  std::optional<DeviceChoice> device;
};

RunResult run_to_memory(const Request& request, Observer& observer, const std::stop_token& stop) {
  MemoryJob prepared(request, observer, stop);
  const Plan plan = prepared.job.plan(prepared.resources);
  prepared.report(plan.warnings);
  MemoryRun done = run_into_memory(plan, prepared.job.scan(), request.reslice_dir.value_or(""),
                                   prepared.device->device(), prepared.reporter);
  return {.volumes = std::move(done.volumes),
          .side_outputs = published_values(plan, done.record),
          .warnings = prepared.reporter.warnings()};
}

Range resolve(const RowSelection& rows, std::size_t height) {
  const auto length = static_cast<std::int64_t>(height);
  const auto place = [&](std::int64_t index) {
    return static_cast<std::size_t>(std::clamp<std::int64_t>(index < 0 ? index + length : index, 0, length));
  };
  const Range range{place(rows.start.value_or(0)), place(rows.stop.value_or(length))};
  if (range.begin < range.end) return range;
  throw Error(fmt::format("'rows' selects none of the volume's rows 0 to {}", height - 1),
              "They count from the start of the loader's 'preview'.");
}

HeldVolume make_rows(const Request& request, const RowSelection& rows, Observer& observer,
                     const std::stop_token& stop) {
  MemoryJob prepared(request, observer, stop);
  const Job& job = prepared.job;
  prepared.report(job.scan().warnings());
  for (const std::string& warning : job.pipeline().warnings) prepared.reporter.warn(warning);

  RowMaker maker(request, job.pipeline(), job.scan().layout().volume);
  const Range wanted = resolve(rows, maker.output().shape.rows);
  Volume volume = maker.output().as(DType::f32);
  volume.shape.rows = wanted.size();
  Resources& resources = prepared.resources;
  // The scan is opened a second time, for those rows.
  resources.library_allowance += job.scan().layout().metadata;
  const Sampler sampler(resources, Buffer::cost(volume.bytes()), request.reslice_dir.value_or(""), observer,
                        prepared.stop, prepared.device->device());
  leasable_bytes(resources, maker.least(sampler, wanted) - resources.library_allowance,
                 "making " + counted(wanted.size(), "row"), "Or ask for fewer.");
  HeldVolume held({}, volume, Pattern::sinogram);
  maker.make(sampler, wanted.begin, held.block(), prepared.reporter);
  return held;
}

RunResult run_to_folder(const Request& request, Observer& observer, const std::stop_token& stop) {
  Communicator alone;
  const Outcome outcome = run_on_ranks(request, alone, observer, stop);
  if (outcome.fault) throw_as_error(*outcome.fault);
  // From the report, which a run that had finished before has too.
  const Value report = read_report(outcome.parts.empty() ? outcome.folder : outcome.parts.back());
  RunResult result{.folder = outcome.folder,
                   .volume_file = outcome.volume,
                   .parts = outcome.parts,
                   .side_outputs = report.at("side_outputs")};
  for (const Value& warning : report.at("warnings").list()) result.warnings.push_back(warning.text());
  return result;
}

}  // namespace

Outcome run_on_ranks(const Request& request, Communicator& communicator, Observer& observer,
                     const std::stop_token& stop) {
  return (request.series   ? run_series
          : request.follow ? follow_into_folder
                           : run_into_folder)(request, communicator, observer, stop);
}

RunResult run(const Request& request, Observer& observer, const std::stop_token& stop) {
  return request.to_memory ? run_to_memory(request, observer, stop) : run_to_folder(request, observer, stop);
}

HeldVolume reconstruct(Request request, const std::optional<RowSelection>& rows, Observer& observer,
                       const std::stop_token& stop) {
  request.to_memory = true;
  request.returns = rows ? Request::Returns::nothing : Request::Returns::last_volume;
  if (rows) return make_rows(request, *rows, observer, stop);
  return std::move(run_to_memory(request, observer, stop).volumes.at(0));
}

}  // namespace sinoflow::engine
