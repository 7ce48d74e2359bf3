#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/look/job_survey.hpp"
#include "engine/series/series.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/reference_plan.hpp"

namespace sinoflow::engine {
namespace {

constexpr Bytes no_limit = Bytes{1} << 62U;

/// For answers that hold on any machine, not for the memory that this one has free.
Resources unlimited_resources(const Job& job) {
  Resources resources = job.resources(std::nullopt);
  resources.max_memory = no_limit;
  return resources;
}

}  // namespace

PlannedJob plan(const Request& request, const PlanOptions& options, const std::stop_token& stop) {
  std::unique_ptr<Job> job;
  if (request.series) {
    const Series series(request, silent_observer(), {stop});
    const auto longest = std::ranges::max_element(series.turns(), {}, &Range::size) - series.turns().begin();
    job = std::make_unique<Job>(series.job_of(longest).in(request));
    job->add_warnings({fmt::format("this is the plan of one of {}, which need their disk together",
                                   counted(series.turns().size(), "volume"))});
  } else {
    job = std::make_unique<Job>(request);
  }
  const std::size_t ranks = options.drops_idle_ranks ? job->working_ranks(options.ranks) : options.ranks;
  JobSurvey(*job, job->resources(request.reslice_dir, ranks), silent_observer(), {stop}).run_for_plan();
  Resources resources = job->resources(request.reslice_dir, ranks);
  DeviceChoice device = job->choose_device(resources);
  Plan made = job->plan(resources);
  return {std::move(job), std::move(device), std::move(made)};
}

std::vector<std::string> check(const Request& request) {
  if (request.has_scan_file() && request.scan.empty())
    return load_pipeline(pipeline_text(request), request).warnings;
  Job job(request);
  job.take_survey(job.pipeline(), {});
  return job.plan(unlimited_resources(job)).warnings;
}

Bytes peak_without_spilling(const Request& request, std::size_t processes, Observer& observer) {
  Job job(request);
  JobSurvey(job, job.resources(request.reslice_dir), observer, {}).run_for_plan();
  Resources resources = unlimited_resources(job);
  const DeviceChoice device = job.choose_device(resources);
  resources.threads = std::max<std::size_t>(1, resources.threads / processes);
  const Plan plan = job.plan(resources);
  for (const std::string& warning : plan.warnings) observer.warn(warning);

  // The processes share out the stores, and each has all the rest.
  Bytes peak = processes * reference_leases(plan).total();
  for (std::size_t section = 0; section < plan.sections.size(); ++section) {
    const Leases leases = section_leases(plan, section);
    const Bytes stores = leases.held_by(owners::stores);
    peak = std::max(peak, stores + processes * (leases.total() - stores));
  }
  return peak + processes * plan.allowance;
}

}  // namespace sinoflow::engine
