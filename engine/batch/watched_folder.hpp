#pragma once

#include <map>

#include "engine/batch/scan_row.hpp"
#include "engine/job/observer.hpp"
#include "engine/job/request.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// A folder into which scans are written or copied. One is whole once it has stayed the same for a moment,
/// has no writer, and opens as a run would open it.
class WatchedFolder {
 public:
  /// All arguments outlive it.
  WatchedFolder(const std::filesystem::path& folder, const Request& request, const Pipeline& pipeline,
                Observer& observer, const StopRequest& stop);

  struct Arrival {
    ListedScan scan;
    /// It was taken up before, and has grown since.
    bool is_again = false;
  };

  /// Waits for the next. Nothing once the folder has stayed the same for the request's timeout, or on a stop.
  std::optional<Arrival> next();

  /// What looks like a scan, but has not become whole.
  std::vector<ScanRow> waiting() const;

 private:
  struct Entry {
    std::uint64_t stamp = 0;
    Stopwatch since_change;
    /// The name of its run folder, once it is taken up.
    std::string folder;
    bool is_due = true;
    /// Why it did not open, and when that was.
    std::optional<Fault> obstacle;
    Stopwatch since_trial;
  };

  std::vector<std::filesystem::path> candidates() const;
  bool is_whole(const std::filesystem::path& path, Entry& entry);
  std::string folder_for(const std::filesystem::path& path) const;

  std::filesystem::path folder_;
  const Request& request_;
  const Pipeline& pipeline_;
  Observer& observer_;
  const StopRequest& stop_;
  std::map<std::filesystem::path, Entry> entries_;
  Stopwatch since_change_;
};

}  // namespace sinoflow::engine
