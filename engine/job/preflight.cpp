#include "engine/job/preflight.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {
namespace {

/// What the results leave of the scratch folder's disk.
Bytes room_for_scratch(const Plan& plan, const Machine& machine) {
  const DiskSpace& output = machine.output_disk;
  if (plan.output_disk > output.free) {
    throw Error(fmt::format("the results need {}, but {} has {} free",
                            format_size_above(plan.output_disk, output.free), machine.run_folder.string(),
                            format_size(output.free)),
                "Free some space, use another OUT_DIR, or save less.");
  }
  const DiskSpace& scratch = machine.scratch_disk;
  const Bytes for_results = scratch.device == output.device ? std::min(plan.output_disk, scratch.free) : 0;
  return (scratch.free - for_results) / machine.scratch_users;
}

/// Smaller blocks may leave room for all the stores. `shortage` says why that is needed.
Plan plan_without_scratch(const Job& job, Resources resources, Bytes budget, const std::string& shortage) {
  resources.can_spill = false;
  resources.max_memory.reset();
  const Bytes least = job.plan(resources).least;
  if (least > budget) {
    throw Error(shortage,
                fmt::format("Put --reslice-dir on a larger disk. With --max-memory {} none would be needed.",
                            size_as_flag(least)));
  }
  resources.max_memory = budget;
  return job.plan(resources);
}

}  // namespace

Plan plan_for_machine(const Job& job, const Resources& resources, const Machine& machine) {
  Plan plan = job.plan(resources);
  std::optional<std::string> lowering;
  // A --max-memory above what the job really has would be no protection.
  if (const auto& available = machine.available; available && plan.peak > available->bytes) {
    if (plan.least > available->bytes) {
      throw Error(fmt::format("this pipeline needs {}, but only {} is available, going by {}",
                              format_size_above(plan.least, available->bytes), format_size(available->bytes),
                              available->origin),
                  "Give the job more memory, or crop the scan with the loader's 'preview'.");
    }
    Resources lowered = resources;
    lowered.max_memory = available->bytes;
    plan = job.plan(lowered);
    lowering = fmt::format("only {} is available, going by {}; the budget is lowered to {}",
                           format_size(available->bytes), available->origin, format_size(plan.budget));
  }
  if (const Bytes room = room_for_scratch(plan, machine); plan.scratch_disk > room) {
    plan = plan_without_scratch(
        job, resources, plan.budget,
        fmt::format("scratch files need {}, but {} has room for {}{}",
                    format_size_above(plan.scratch_disk, room), machine.scratch_folder.string(),
                    format_size(room), lowering ? ", and " + *lowering : ""));
  }
  if (lowering) plan.warnings.push_back(*lowering);
  if (machine.output_disk.in_memory && plan.peak + plan.output_disk > plan.budget) {
    plan.warnings.push_back(fmt::format("{} is in memory, where the results take {} beside the budget",
                                        machine.run_folder.string(), format_size(plan.output_disk)));
  }
  return plan;
}

}  // namespace sinoflow::engine
