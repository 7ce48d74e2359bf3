#pragma once

#include <mutex>

#include "engine/report/page.hpp"
#include "engine/run/monitor.hpp"
#include "engine/run/rank_results.hpp"
#include "engine/run/run_log.hpp"
#include "engine/run/run_setup.hpp"
#include "stores/folder_storage.hpp"

namespace sinoflow::engine {

/// One rank's part in a planned run, from the first line of the log to the report.
class Run {
 public:
  /// `watch` was started before the scan was opened.
  Run(const Job& job, const RunSetup& setup, Communicator& communicator, Stopwatch watch, Observer& observer,
      std::stop_token stop);

  void compute();
  /// After `compute`, however that has ended. Where the run was stopped, it first records what is on the
  /// disk.
  RankResult finish(const std::optional<Fault>& fault);
  /// Keeps or clears what is unfinished, and writes the last line and the report.
  void close(const Outcome& outcome);

 private:
  stores::StorageSetting storage_setting();
  void log_header();
  void start_deadline();
  void close_unfinished(const Outcome& outcome, const Fault& fault);
  void clear_unfinished();
  RankSummary own_summary(std::size_t slices) const;
  RunSummary summary(RunStatus status, std::vector<RankSummary> ranks = {}) const;
  void report(const RunSummary& summary, const RunRecord& record) const;
  /// A failure is only a warning, and leaves no page.
  void report_as_page(const RunSummary& summary, const std::string& stopping_line = {});

  const Request& request_;
  const Job& job_;
  const RunSetup& setup_;
  const Plan& plan_;
  Communicator& communicator_;
  Stopwatch watch_;
  StopRequest stop_;
  Traffic traffic_before_ = traffic_so_far();
  /// Held while the last report is written, so that the deadline does not cut that short.
  std::mutex closing_;
  bool has_last_report_ = false;
  /// Before the storage, whose files may take long to remove.
  std::jthread deadline_;
  Timeline timeline_;
  Thumbnails thumbnails_;
  PipelineCopy copy_;
  Monitor monitor_;
  RunLog log_;
  /// Those of the log's warnings that every attempt finds for itself.
  std::size_t opening_warnings_ = 0;
  RunRecord record_;
  stores::FolderStorage storage_;
};

/// Takes a request from its opening to its report, on all ranks of `communicator`. They end alike, whatever
/// has happened to one.
Outcome run_into_folder(const Request& request, Communicator& communicator, Observer& observer,
                        const std::stop_token& stop);

/// The name of the last saved result that holds slices.
std::optional<std::string> last_saved_volume(const Pipeline& pipeline);

}  // namespace sinoflow::engine
