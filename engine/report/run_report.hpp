#pragma once

#include <string>
#include <vector>

#include "runtime/execute/run_observer.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::engine {

/// The version of the keys of report.json.
inline constexpr int report_format_version = 1;

enum class RunStatus : std::uint8_t { running, completed, failed, interrupted };

const char* name_of(RunStatus status);

/// What one rank has done.
struct RankSummary {
  std::string host;
  Bytes measured_peak = 0;
  std::size_t slices = 0;
  Traffic traffic;
};

/// What a report says besides the plan and the record.
struct RunSummary {
  RunStatus status = RunStatus::running;
  /// Why a run failed.
  std::string error;
  std::string scan;
  std::string pipeline;
  /// The card's name, if the run has one.
  std::string gpu;
  double seconds = 0;
  /// By which a later attempt knows that it is the same run.
  Value identity;
  /// As `acquisition_report` gives it.
  Value acquisition;
  /// Only the first, until all have been heard from.
  std::vector<RankSummary> ranks;
  std::vector<std::string> warnings;

  Bytes measured_peak() const;
};

/// The side outputs, by the step's id and then by their published names.
Value published_values(const Plan& plan, const RunRecord& record);

/// The contents of report.json.
Value run_report(const Plan& plan, const RunRecord& record, const RunSummary& summary);

}  // namespace sinoflow::engine
