#pragma once

#include <filesystem>

#include "cli/job.hpp"

namespace sinoflow {

/// The plan for a run that starts here and now. Throws Error where its memory, its disks or the way that it
/// was launched will not do. Neither folder need exist yet.
Plan plan_for_this_machine(const Job& job, const std::filesystem::path& run_folder,
                           const std::filesystem::path& scratch_folder);

}  // namespace sinoflow
