#include "engine/series/series.hpp"

#include <fmt/format.h>

#include <numbers>

#include "engine/job/job.hpp"
#include "engine/job/made_pipeline.hpp"
#include "engine/look/job_survey.hpp"
#include "engine/series/turns.hpp"
#include "engine/sweep/sweep.hpp"

namespace sinoflow::engine {
namespace {

Pipeline pipeline_for_series(const Request& request) {
  Pipeline pipeline = written_pipeline(pipeline_text(request), request);
  if (has_sweep(pipeline))
    throw Error("--series cannot go with a sweep", "Sweep one half turn, with --continuous-scan-subset.");
  refuse_fixed_address(pipeline);
  if (request.follow) throw Error("--series cannot go with --follow", "Run it once the scan is whole.");
  if (request.monitor_output)
    throw Error("each volume's timings would replace those of the last", "Leave --monitor-output out.");
  return pipeline;
}

bool joins_half_turns(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.steps,
                             [](const Step& step) { return step.name.method == "sino_360_to_180"; });
}

bool is_usable(const std::shared_ptr<const Finding>& finding) {
  return !finding || (!finding->refusal && !finding->is_cut_off);
}

}  // namespace

Series::Series(const Request& request, Observer& observer, const StopRequest& stop)
    : request_(request), whole_(request, pipeline_for_series(request)) {
  const Volume& volume = whole_.scan->layout().volume;
  if (volume.is_reconstructed || !whole_.scan->run_of({0, 1}))
    throw Error("--series needs a scan", "Leave it out.");
  const std::vector<Range> full = cut_into_turns(volume.angles, 2 * std::numbers::pi);
  if (joins_half_turns(whole_.pipeline)) degrees_ = 360;
  turns_ = degrees_ == 360 ? full : cut_into_turns(volume.angles, std::numbers::pi);
  if (turns_.empty()) {
    throw Error(fmt::format("--series finds no run of neighbouring views that covers {} degrees", degrees_),
                "Check the angles. For interlaced or golden angles, choose each volume's frames with "
                "--continuous-scan-subset.");
  }
  std::shared_ptr<const Finding> finding = survey(turns_, observer, stop);
  if (!is_usable(finding) && degrees_ == 180 && !full.empty()) {
    // An axis near an edge is meant for full turns.
    if (std::shared_ptr<const Finding> of_full = survey(full, observer, stop); is_usable(of_full)) {
      finding = std::move(of_full);
      turns_ = full;
      degrees_ = 360;
    }
  }
  if (finding && finding->refusal) throw Error(*finding->refusal);
  whole_.finding = std::move(finding);
}

std::size_t Series::views_left_out() const {
  std::size_t count = whole_.scan->layout().volume.shape.angles;
  for (const Range turn : turns_) count -= turn.size();
  return count;
}

PreparedJob Series::job_for(Range views) const {
  PreparedJob job = whole_;
  // The run borrows the frames of the whole scan, which it so keeps alive.
  job.scan = {whole_.scan->run_of(views).release(), [whole = whole_.scan](const Scan* run) { delete run; }};
  job.fingerprint += fmt::format(" {} {}", views.begin, views.end);
  job.is_part = true;
  return job;
}

// The sample may come into view late, or leave it.
std::shared_ptr<const Finding> Series::survey(const std::vector<Range>& turns, Observer& observer,
                                              const StopRequest& stop) const {
  std::shared_ptr<const Finding> first;
  std::vector<std::size_t> places{0, turns.size() / 2, turns.size() - 1};
  places.erase(std::unique(places.begin(), places.end()), places.end());
  for (const std::size_t place : places) {
    Job job(job_for(turns[place]).in(request_));
    JobSurvey survey(job, job.resources(request_.reslice_dir), observer, stop);
    Communicator alone;
    survey.run(alone);
    survey.explain_refusal({});
    if (!survey.finding()) return nullptr;
    auto finding = std::make_shared<const Finding>(*survey.finding());
    if (!finding->refusal) return finding;
    if (!first) first = std::move(finding);
  }
  return first;
}

}  // namespace sinoflow::engine
