#include "engine/look/job_survey.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <cstring>

#include "engine/job/prepared_job.hpp"
#include "engine/sweep/sweep.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::engine {

JobSurvey::JobSurvey(Job& job, Resources resources, Observer& observer, const StopRequest& stop)
    : job_(job),
      survey_(PipelineSurvey::of(job.pipeline(), job.scan())),
      resident_before_(survey_ ? resident_bytes() : 0) {
  if (!survey_) return;
  if (const PreparedJob* const prepared = job.request().prepared.get();
      prepared != nullptr && prepared->finding) {
    finding_ = *prepared->finding;
    return;
  }
  // The run's folder is not there yet.
  const std::optional<std::filesystem::path>& scratch_folder = job.request().reslice_dir;
  resources.can_spill = resources.can_spill && scratch_folder;
  resources.ranks = 1;
  surveyor_.emplace(job.scan(), survey_->input(), resources, scratch_folder.value_or(""), observer, stop);
  least_ = survey_->least_leased(*surveyor_);
  if (resources.max_memory &&
      *resources.max_memory < std::max(resources.opening_peak, resources.library_allowance + least_))
    surveyor_.reset();
}

void JobSurvey::run(Communicator& communicator) {
  if (!surveyor_) return hand_over(finding_ ? std::optional(finding_->answer) : std::nullopt);
  SurveyAnswer answer;
  if (communicator.is_root()) answer = finding_.emplace(survey_.value().find(*surveyor_)).answer;
  static_assert(std::is_trivially_copyable_v<SurveyAnswer>);
  const std::string bytes = communicator.broadcast({reinterpret_cast<const char*>(&answer), sizeof answer});
  std::memcpy(&answer, bytes.data(), sizeof answer);
  hand_over(answer);
}

void JobSurvey::run_for_plan() {
  std::vector<std::string> warnings;
  try {
    if (surveyor_) finding_ = survey_.value().find(*surveyor_);
  } catch (const Error& error) {
    warnings.push_back("a run would stop: " + error.cause());
  }
  if (finding_) warnings = finding_->warnings;
  if (finding_ && finding_->refusal) warnings.push_back("a run would stop: " + finding_->refusal->cause());
  hand_over(finding_ ? std::optional(finding_->answer) : std::nullopt);
  job_.add_warnings(warnings);
}

void JobSurvey::hand_over(const std::optional<SurveyAnswer>& answer) {
  Pipeline pipeline = job_.pipeline();
  if (answer) survey_.value().apply(*answer, pipeline);
  if (survey_) malloc_trim(0);
  job_.take_survey(std::move(pipeline),
                   {.least = least_,
                    .peak = surveyor_ ? surveyor_->peak_leased() : 0,
                    .growth = survey_ ? std::max(resident_bytes(), resident_before_) - resident_before_ : 0});
}

void JobSurvey::explain_refusal(const std::filesystem::path& folder) {
  if (!finding_ || !finding_->lacks_axis()) return;
  std::string look = "'sinoflow centre' draws trial slices.";
  try {
    // A sweep has closed the scan that was surveyed.
    if (surveyor_ && !folder.empty() && !has_sweep(job_.pipeline()) &&
        finding_->survey.scan.columns >= methods::least_survey_columns) {
      const PictureFile file(folder / "axis-not-found.png", {}, {});
      surveyor_.value().draw_sheet(finding_->survey, file);
      look = fmt::format("{} shows trial slices.", file.path().string());
    }
  } catch (const Error& error) {
    finding_->warnings.push_back("there is no contact sheet: " + error.cause());
  }
  const std::string& way_out = survey_.value().way_out();
  finding_->refusal = Error(finding_->refusal.value().what(),
                            way_out.empty() ? look : fmt::format("{} Give the axis with {}.", look, way_out));
}

}  // namespace sinoflow::engine
