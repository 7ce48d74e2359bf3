#pragma once

#include <map>

#include "runtime/core/budget.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/run/journal.hpp"

namespace sinoflow {

/// A run's device, if it has one.
struct DeviceSide {
  Device& device;
  MemoryBudget& budget;
  /// For each step, the calls that it has queued and that are not known to have ended.
  std::map<std::size_t, std::size_t> unfinished;
};

/// What all parts of a run share. The TaskRunner owns or borrows each.
struct Surroundings {
  const Plan& plan;
  MemoryBudget& budget;
  Workers& workers;
  Journal& journal;
  RunRecord& record;
  DeviceSide* gpu;
  Team& team;

  bool wants_to_stop() const { return journal.wants_to_stop() || team.is_called_off(); }

  /// For a part of the section that is running.
  Parallelism* account_for(const TracedPart& part) const {
    return journal.account_for(record.sections.size(), part);
  }

  /// Puts a batch's time on the step's record.
  void spend(std::size_t step, Range slices, double seconds, Timing::Kind kind = Timing::Kind::method) const {
    record.step_seconds[step] += seconds;
    journal.timed({kind, slices, seconds, step});
  }
};

}  // namespace sinoflow
