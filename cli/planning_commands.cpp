#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/job_script.hpp"
#include "engine/job/job.hpp"
#include "engine/report/plan_report.hpp"
#include "runtime/core/json.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/reference_plan.hpp"

namespace sinoflow {
namespace {

constexpr Bytes no_limit = Bytes{1} << 62U;

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

/// These commands answer for any machine, not for the memory that this one has free.
Resources unlimited_resources(const Job& job) {
  Resources resources = job.resources(std::nullopt);
  resources.max_memory = no_limit;
  return resources;
}

}  // namespace

void plan_command(const JobOptions& options, std::size_t ranks, bool json, const ScriptOptions& script) {
  const Job job(options);
  // A script launches no rank that would be idle.
  Resources resources =
      job.resources(options.reslice_dir, script.is_wanted ? job.working_ranks(ranks) : ranks);
  const DeviceChoice device = job.choose_device(resources);
  print_warnings(device.warnings());
  const Plan plan = job.plan(resources);
  print_warnings(plan.warnings);
  if (script.is_wanted) return fmt::print("{}", job_script(options, script, job, plan));
  fmt::print("{}", json ? to_json(plan_as_value(plan)) : device.description() + "\n" + plan_as_text(plan));
}

void check_command(const JobOptions& options) {
  if (options.scan.empty()) {
    const Pipeline pipeline = load_pipeline(pipeline_text(options), options);
    print_warnings(pipeline.warnings);
    fmt::print("{} is a valid pipeline.\n", options.pipeline.string());
    return;
  }
  const Job job(options);
  print_warnings(job.plan(unlimited_resources(job)).warnings);
  fmt::print("{} is a valid pipeline for {}.\n", options.pipeline.string(), options.scan.string());
}

void memory_check_command(const JobOptions& options, std::size_t processes) {
  const Job job(options);
  Resources resources = unlimited_resources(job);
  const DeviceChoice device = job.choose_device(resources);
  resources.threads = std::max<std::size_t>(1, resources.threads / processes);
  const Plan plan = job.plan(resources);
  print_warnings(plan.warnings);

  // The processes share out the stores, and each has all the rest.
  Bytes peak = processes * reference_leases(plan).total();
  for (std::size_t section = 0; section < plan.sections.size(); ++section) {
    const Leases leases = section_leases(plan, section);
    const Bytes stores = leases.held_by(owners::stores);
    peak = std::max(peak, stores + processes * (leases.total() - stores));
  }
  const double gibibytes =
      static_cast<double>(peak + processes * plan.allowance) / static_cast<double>(1_GiB);
  fmt::print("{:.2f}\n", std::ceil(gibibytes * 100) / 100);
}

}  // namespace sinoflow
