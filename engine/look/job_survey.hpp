#pragma once

#include "engine/job/job.hpp"
#include "engine/look/pipeline_survey.hpp"

namespace sinoflow::engine {

/// The survey that comes between opening a job and planning it. It does nothing for a pipeline without one of
/// our finders, or where the budget is too small, which the planner then says.
class JobSurvey {
 public:
  /// `resources` are those of the job. The job and the observer outlive it.
  JobSurvey(Job& job, Resources resources, Observer& observer, const StopRequest& stop);

  /// All ranks call it. The first reads the scan, and tells the others.
  void run(Communicator& communicator);
  /// For a plan alone: what would stop a run, a fault in the pixels too, becomes a warning.
  void run_for_plan();

  /// On the first rank.
  const std::optional<Finding>& finding() const { return finding_; }

  /// Where the axis is missing: draws the contact sheet into `folder`, and adds the way out to the refusal.
  void explain_refusal(const std::filesystem::path& folder);

 private:
  void hand_over(const std::optional<SurveyAnswer>& answer);

  Job& job_;
  std::optional<PipelineSurvey> survey_;
  /// Only where the budget has room for it.
  std::optional<Surveyor> surveyor_;
  Bytes least_ = 0;
  Bytes resident_before_;
  std::optional<Finding> finding_;
};

}  // namespace sinoflow::engine
