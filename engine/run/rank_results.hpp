#pragma once

#include <filesystem>
#include <optional>

#include "engine/job/fault.hpp"
#include "engine/report/run_report.hpp"
#include "runtime/distributed/communicator.hpp"

namespace sinoflow::engine {

/// How a run has gone on one rank.
struct RankResult {
  RankSummary summary;
  std::optional<Fault> fault;
  std::vector<std::string> warnings;
  /// What it keeps for a resume, outside the run folder.
  Bytes kept_bytes = 0;
};

/// Of this process, so far.
RankSummary summary_of_process(std::size_t slices);

/// How a run has gone on all.
struct Outcome {
  std::vector<RankSummary> ranks;
  /// The first error, or else the first signal.
  std::optional<Fault> fault;
  std::vector<std::string> warnings;
  Bytes kept_bytes = 0;
  /// False where some rank did not come in time. This rank's own result is then all that is known.
  bool is_agreed = true;
  /// The run folder, once it is known.
  std::filesystem::path folder;
  /// The name there of the last saved result that holds slices, if any.
  std::optional<std::string> volume;
  /// Of a series: its run folders.
  std::vector<std::filesystem::path> parts;
};

/// What this rank has after a signal, to stop in order.
double seconds_to_stop(const Communicator& communicator);

/// Every rank's last exchange with the others.
Outcome gather_outcome(Communicator& communicator, const RankResult& own, const StopRequest& stop);

}  // namespace sinoflow::engine
