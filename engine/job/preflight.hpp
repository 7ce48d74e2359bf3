#pragma once

#include <filesystem>

#include "engine/job/job.hpp"
#include "runtime/host/disk.hpp"

namespace sinoflow::engine {

/// What a run finds where it starts.
struct Machine {
  /// Neither folder need exist yet.
  std::filesystem::path run_folder;
  std::filesystem::path scratch_folder;
  /// A plan that would pass it gets a lower budget, or is refused.
  std::optional<MemoryLimit> available;
  DiskSpace output_disk = disk_space(run_folder);
  DiskSpace scratch_disk = disk_space(scratch_folder);
  /// The ranks whose scratch files go to that disk.
  std::size_t scratch_users = 1;
};

/// The plan for a run that starts there. Throws Error where its memory or its disks will not do.
Plan plan_for_machine(const Job& job, const Resources& resources, const Machine& machine);

}  // namespace sinoflow::engine
