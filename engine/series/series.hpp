#pragma once

#include "engine/job/observer.hpp"
#include "engine/job/prepared_job.hpp"
#include "engine/run/rank_results.hpp"

namespace sinoflow::engine {

/// A long scan, cut into the turns of a time series. It is opened and surveyed once.
class Series {
 public:
  /// Throws Error for a scan without a whole turn, or without an axis.
  Series(const Request& request, Observer& observer, const StopRequest& stop);

  const std::vector<Range>& turns() const { return turns_; }
  const PreparedJob& whole() const { return whole_; }
  /// What each volume covers, in degrees.
  int degrees() const { return degrees_; }
  std::size_t views_left_out() const;

  /// With the scan of one turn.
  PreparedJob job_of(std::size_t index) const { return job_for(turns_[index]); }

 private:
  PreparedJob job_for(Range views) const;
  std::shared_ptr<const Finding> survey(const std::vector<Range>& turns, Observer& observer,
                                        const StopRequest& stop) const;

  const Request& request_;
  PreparedJob whole_;
  int degrees_ = 180;
  std::vector<Range> turns_;
};

/// As `run_into_folder`, with a run folder for each turn within that of the request.
Outcome run_series(const Request& request, Communicator& communicator, Observer& observer,
                   const std::stop_token& stop);

}  // namespace sinoflow::engine
