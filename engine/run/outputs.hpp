// What a run may replace: only what an earlier run has written.
#pragma once

#include <filesystem>

#include "engine/job/job.hpp"

namespace sinoflow::engine {

inline constexpr const char* report_name = "report.json";
inline constexpr const char* page_name = "report.html";

/// Throws Error where a result, a log, a report or --monitor-output would replace an input or another's file.
void require_free_outputs(const Plan& plan, const Job& job, const std::filesystem::path& run_folder);

/// The run folder's copy of the pipeline.
class PipelineCopy {
 public:
  /// It takes the pipeline's own name. Where that is an input's, or a file's that the `earlier` report does
  /// not record as its copy, a number is added.
  PipelineCopy(const Job& job, const std::filesystem::path& run_folder, const Value& earlier);

  /// Empty where the user's own file lies in the run folder, and says all.
  const std::filesystem::path& path() const { return path_; }
  void write() const;
  /// What the report says of it.
  Value as_value() const;

 private:
  const std::string& contents_;
  std::filesystem::path path_;
};

}  // namespace sinoflow::engine
