#pragma once

#include "cli/flags/option_kinds.hpp"

namespace sinoflow {

/// PIPELINE and --set.
void add_pipeline(CLI::App& command, Request& job);
void add_scan_and_pipeline(CLI::App& command, Request& job);
/// The other flags of `run`.
void add_job_flags(CLI::App& command, Request& job);
void add_batch_options(CLI::App& command, BatchOptions& batch, Request& job);
void add_preview_options(CLI::App& command, Request& job, LookOptions& look);
void add_centre_options(CLI::App& command, Request& job, LookOptions& look);
/// Those of `plan` for a job script, which passes on the flags that `run` has.
void add_script_flags(CLI::App& plan, const CLI::App& run, ScriptOptions& script);

}  // namespace sinoflow
