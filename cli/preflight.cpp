#include "cli/preflight.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/host/disk.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow {
namespace {

/// A --max-memory above what the job really has would be no protection.
Plan plan_within_available_memory(const Job& job, Resources resources) {
  Plan plan = job.plan(resources);
  const MemoryLimit available = available_memory();
  if (plan.peak <= available.bytes || !job.has_given_budget()) return plan;
  resources.max_memory = std::max(available.bytes, plan.least);
  plan = job.plan(resources);
  plan.warnings.push_back(fmt::format("only {} is available, going by {}; the budget is lowered to {}",
                                      format_size(available.bytes), available.origin,
                                      format_size(plan.budget)));
  return plan;
}

void check_disks(const Job& job, Resources resources, const Plan& plan,
                 const std::filesystem::path& run_folder, const std::filesystem::path& scratch_folder) {
  const DiskSpace output = disk_space(run_folder);
  if (plan.output_disk > output.free) {
    throw Error(fmt::format("the results need {}, but {} has {} free", format_size(plan.output_disk),
                            run_folder.string(), format_size(output.free)),
                "Free some space, use another OUT_DIR, or save less.");
  }
  const DiskSpace scratch = disk_space(scratch_folder);
  const Bytes room =
      scratch.free - (scratch.device == output.device ? std::min(plan.output_disk, scratch.free) : 0);
  if (plan.scratch_disk <= room) return;
  resources.max_memory.reset();
  resources.can_spill = false;
  throw Error(fmt::format("scratch files need {}, but {} has room for {}", format_size(plan.scratch_disk),
                          scratch_folder.string(), format_size(room)),
              fmt::format("Put --reslice-dir on a larger disk. With --max-memory {} none would be needed.",
                          size_as_flag(job.plan(resources).least)));
}

}  // namespace

void refuse_several_tasks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const tasks = std::getenv(variable);
    if (tasks == nullptr || std::strtol(tasks, nullptr, 10) <= 1) continue;
    throw Error(
        fmt::format("this is one of {} tasks ({}), which would all write the same files", tasks, variable),
        "Start one task, and give it all the cores: sinoflow uses threads.");
  }
}

Plan plan_for_this_machine(const Job& job, const Resources& resources,
                           const std::filesystem::path& run_folder,
                           const std::filesystem::path& scratch_folder) {
  Plan plan = plan_within_available_memory(job, resources);
  check_disks(job, resources, plan, run_folder, scratch_folder);
  if (disk_space(run_folder).in_memory && plan.peak + plan.output_disk > plan.budget) {
    plan.warnings.push_back(fmt::format("{} is in memory, where the results take {} beside the budget",
                                        run_folder.string(), format_size(plan.output_disk)));
  }
  return plan;
}

}  // namespace sinoflow
