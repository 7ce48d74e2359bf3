#pragma once

#include <string>

#include "cli/commands/commands.hpp"
#include "engine/job/job.hpp"

namespace sinoflow {

/// A SLURM script that asks for what `plan` needs, and runs the job from the present folder.
/// Throws Error where this build could not run it.
std::string job_script(const Request& options, const ScriptOptions& script, const Job& job, const Plan& plan);

}  // namespace sinoflow
