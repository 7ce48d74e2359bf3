#pragma once

#include <optional>

#include "engine/job/job.hpp"
#include "engine/look/job_survey.hpp"
#include "engine/run/run_folder.hpp"

namespace sinoflow::engine {

/// All that the ranks settle before they compute. A refusal leaves an earlier run in the folder as it was.
class RunSetup {
 public:
  /// All ranks of `communicator` call it. They are those of the `launched_ranks` that work.
  RunSetup(Job& job, Communicator& communicator, std::size_t launched_ranks, Observer& observer,
           const StopRequest& stop);

  /// With --resume, where an earlier run has done all. Nothing else is then set up.
  bool is_finished() const { return !plan_; }

  const Plan& plan() const { return plan_.value(); }
  const DeviceChoice& device() const { return device_.value(); }
  const RunIdentity& identity() const { return identity_; }
  const std::filesystem::path& path() const { return path_; }
  /// On the first rank alone.
  const std::optional<RunFolder>& folder() const { return folder_; }

  /// On the first rank, for a pipeline with one of our finders.
  const Finding* finding() const { return survey_ && survey_->finding() ? &*survey_->finding() : nullptr; }

 private:
  void clear_leftovers();
  void make_plan(std::size_t launched_ranks, Observer& observer, const StopRequest& stop);
  void create_folder();

  const Request& request_;
  Job& job_;
  Communicator& communicator_;
  std::optional<RunFolder> folder_;
  std::filesystem::path path_;
  RunIdentity identity_;
  std::optional<JobSurvey> survey_;
  std::optional<DeviceChoice> device_;
  std::optional<Plan> plan_;
};

/// Throws Error where a rank gives another text than the first does. `what` names it.
void require_same(const std::string& text, const std::string& what, const std::string& hint,
                  Communicator& communicator);

}  // namespace sinoflow::engine
