#pragma once

#include <filesystem>

#include "cli/job.hpp"

namespace sinoflow {

/// Throws Error where this process is one of several that a launcher has started.
void refuse_several_tasks();

/// The plan for a run that starts here and now. Throws Error where its memory or its disks will not do.
/// Neither folder need exist yet.
Plan plan_for_this_machine(const Job& job, const Resources& resources,
                           const std::filesystem::path& run_folder,
                           const std::filesystem::path& scratch_folder);

}  // namespace sinoflow
