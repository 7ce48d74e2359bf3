#pragma once

#include <map>
#include <memory>

#include "runtime/core/budget.hpp"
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

/// A step's method as it runs: given the side outputs so far, and planned again. What it says goes to the
/// journal and the record.
class ResolvedStep : public Outlet {
 public:
  ResolvedStep(const Surroundings& run, std::size_t index, const Volume& input);

  std::size_t index() const { return index_; }
  const Step& step() const { return *run_.plan.trace[index_].step; }
  Method& method() const { return *method_; }

  void warn(const std::string& message) final;
  void publish(const std::string& side_output, const Value& value) final;

 private:
  Surroundings run_;
  std::size_t index_;
  std::unique_ptr<Method> method_;
};

}  // namespace sinoflow
