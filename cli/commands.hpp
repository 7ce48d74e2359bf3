#pragma once

#include "cli/options.hpp"

namespace sinoflow {

class Communicator;

// Each throws Error for what it refuses, and Interrupted after a signal. `run` throws a Fault for both.

void run_command(const JobOptions& options, Communicator& communicator);
/// For a rank whose command line was refused with `status`. The others would wait for it without end.
void withdraw_from_run(Communicator& communicator, int status);
void plan_command(const JobOptions& options, std::size_t ranks, bool json, const ScriptOptions& script);
void batch_command(const BatchOptions& batch, JobOptions options);
void check_command(const JobOptions& options);
void memory_check_command(const JobOptions& options, std::size_t processes);
void methods_command(const std::string& name, CatalogueFormat format);
void pipelines_command(const std::string& name);
void phantom_command(const std::filesystem::path& scan, PhantomOptions options);
void inspect_command(const std::filesystem::path& scan, bool json);
void preview_command(const JobOptions& options, const LookOptions& look);
void centre_command(const JobOptions& options, const LookOptions& look, bool json);
void convert_command(const ConvertOptions& options);
void moments_command(const MomentsOptions& options);

}  // namespace sinoflow
