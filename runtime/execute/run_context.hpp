#pragma once

#include <map>

#include "runtime/core/budget.hpp"
#include "runtime/distributed/communicator.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::inline runtime {

/// A run's device, if it has one.
struct DeviceSide {
  Device& device;
  MemoryBudget& budget;
  /// For each step, the calls that it has queued and that are not known to have ended.
  std::map<std::size_t, std::size_t> unfinished;
  /// Of the kernels that have ended in this section.
  double busy_seconds = 0;
};

/// What all parts of a run share. The TaskRunner owns or borrows each.
struct RunContext {
  const Plan& plan;
  MemoryBudget& budget;
  Workers& workers;
  RunObserver& observer;
  RunRecord& record;
  DeviceSide* gpu;
  Communicator& communicator;
  /// Of the compute thread.
  TimeAccount& time;

  bool wants_to_stop() const { return observer.wants_to_stop() || communicator.is_cancelled(); }

  /// Puts a batch's time on the step's record.
  void add_time(std::size_t step, Range slices, double seconds,
                Timing::Kind kind = Timing::Kind::method) const {
    record.step_seconds[step] += seconds;
    observer.timed({kind, slices, seconds, step});
  }
};

}  // namespace sinoflow::inline runtime
