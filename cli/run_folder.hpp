#pragma once

#include <filesystem>
#include <string>

#include "cli/options.hpp"

namespace sinoflow {

/// Where a run will write. It is not made yet.
std::filesystem::path run_folder_for(const JobOptions& options);

/// Makes the folder, and the ones above it. Returns its path, which for a run without a name gains a number
/// where another run began in the same second.
std::filesystem::path create_run_folder(const std::filesystem::path& folder, const JobOptions& options);

/// Removes what killed runs have left in this run's folders, and in the other run folders of OUT_DIR.
void sweep_leftovers(const std::filesystem::path& folder, const JobOptions& options);

/// Writes a small file under its final name in one step.
void write_whole_file(const std::filesystem::path& path, const std::string& contents);

/// Puts the copy of the pipeline in the run folder, under the pipeline's own name.
void write_pipeline_copy(const std::filesystem::path& folder, const std::filesystem::path& original,
                         const std::string& contents);

inline constexpr const char* report_name = "report.json";

}  // namespace sinoflow
