#include "engine/arrivals/follow.hpp"

#include <fmt/format.h>

#include "engine/arrivals/early_section.hpp"
#include "engine/arrivals/live_slice.hpp"
#include "engine/arrivals/scan_state.hpp"
#include "engine/job/prepared_job.hpp"
#include "engine/look/job_survey.hpp"
#include "engine/run/run.hpp"
#include "engine/sweep/sweep.hpp"
#include "loaders/frames/options.hpp"
#include "loaders/loader.hpp"
#include "methods/centre/turn.hpp"
#include "runtime/core/address.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::engine {
namespace {

constexpr double seconds_between_looks = 0.05;
constexpr double usual_timeout = 60;

Request followed_request(Request request, const Communicator& communicator) {
  if (communicator.size() > 1)
    throw Error("--follow runs on one rank", "Start it without MPI, or once the scan is whole.");
  if (!request.has_scan_file() || is_address(request.scan))
    throw Error("--follow needs a file or a folder", "Leave it out.");
  request.batch_allowance += LiveSlice::kept_bytes;
  return request;
}

class Follower {
 public:
  Follower(const Request& request, Communicator& communicator, Observer& observer,
           const std::stop_token& stop)
      : request_(followed_request(request, communicator)),
        communicator_(communicator),
        observer_(observer),
        stop_{stop, request.owner},
        pipeline_(written_pipeline(pipeline_text(request), request)),
        loader_(loaders::parse_loader_options(pipeline_.loader)) {
    if (has_sweep(pipeline_))
      throw Error("--follow cannot go with a sweep", "Run it once the scan is whole.");
    stop_.defer_signals();
    const std::filesystem::path folder = create_run_folder(request_);
    if (!request_.output_folder_name) request_.output_folder_name = folder.filename();
    early_.emplace(request_.reslice_dir.value_or(folder), stop_);
    slice_.emplace(folder / "preview.png", stop_);
    observer_.say(fmt::format("Following {}. {} shows the middle slice so far.", request_.scan.string(),
                              (folder / "preview.png").string()));
  }

  Outcome run() {
    for (;; request_.resume = false) {
      PreparedJob job = wait_for_end();
      Outcome outcome = finish(std::move(job));
      if (stop_.is_made() || (outcome.fault && !outcome.is_agreed) || !has_changed()) return outcome;
      observer_.say("The scan has grown since, so the run is made again.");
    }
  }

 private:
  bool has_changed() {
    std::uint64_t stamp = tree_stamp(request_.scan, request_.out_dir / request_.output_folder_name.value());
    if (!std::filesystem::is_directory(request_.scan))
      files_->for_each([&](const std::filesystem::path& file) { stamp += tree_stamp(file); });
    if (std::exchange(stamp_, stamp) == stamp) return false;
    if (views_ > 0) longest_pause_ = std::max(longest_pause_, since_change_.seconds());
    since_change_ = {};
    has_work_ = true;
    return true;
  }

  PreparedJob wait_for_end() {
    for (;; stop_.sleep(has_work_ ? 0 : seconds_between_looks)) {
      const bool is_new = has_changed();
      const Writer writer = writer_of(*files_);
      if (writer == Writer::dead) refuse("has ended without closing it");
      has_had_writer_ = has_had_writer_ || writer == Writer::at_work;
      const bool is_late = since_change_.seconds() >
                           request_.timeout_seconds.value_or(std::max(usual_timeout, 10 * longest_pause_));
      if (writer == Writer::none && (is_new || is_late || whole_ || std::exchange(was_at_work_, false))) {
        if (is_new || !whole_) open_whole();
        if (whole_ && writer_of(*files_) == Writer::none &&
            (is_late || since_change_.seconds() >= quiet_time()))
          return *std::exchange(whole_, std::nullopt);
      } else if (writer != Writer::none) {
        whole_.reset();
        was_at_work_ = true;
      }
      if (is_late) refuse(fmt::format("has added nothing for {}", format_duration(since_change_.seconds())));
      if (has_work_) has_work_ = work_on_frames_so_far();
      if (since_line_.seconds() > 10) say_state();
    }
  }

  void say_state() {
    observer_.say(views_ == 0 && !obstacle_.empty() ? "The scan does not open yet: " + obstacle_
                                                    : counted(views_, "projection") + " so far.");
    since_line_ = {};
  }

  void open_whole() {
    whole_.reset();
    try {
      note(whole_.emplace(request_, pipeline_));
    } catch (const Error& error) {
      obstacle_ = error.cause();
    }
  }

  /// How long a scan that opens must stay as it is, to count as ended.
  double quiet_time() const {
    const Volume& volume = whole_.value().scan->layout().volume;
    if (has_had_writer_) return 0;
    const bool is_counted = loader_.even_angles || loader_.angles_file;
    const bool lacks_flats =
        volume.flat_runs == 0 && loader_.flats.origin != loaders::ReferenceOptions::Origin::none;
    if (lacks_flats || volume.is_reconstructed ||
        (!is_counted && methods::Turn(volume.angles).kind == methods::Turn::Kind::partial))
      return HUGE_VAL;
    return is_counted ? 2 * seconds_between_looks : std::max(2.0, 3 * longest_pause_);
  }

  void note(PreparedJob& job) {
    job.resident = first_resident_.value_or(job.resident);
    first_resident_ = job.resident;
    files_ = job.inputs;
    views_ = job.scan->layout().volume.shape.angles;
  }

  /// Returns whether more may be left to do. Whatever is wrong now may be mended by the next frame.
  bool work_on_frames_so_far() {
    try {
      const InputRecording recording;
      files_ = recording.files();
      PreparedJob prepared(request_, pipeline_, [&] {
        return loaders::open_growing_scan(request_.scan, pipeline_.loader, request_.continuous_scan_subset);
      });
      note(prepared);
      const Job job(prepared.in(request_));
      update_slice(job);
      return early_->advance(job) || shown_views_ < views_;
    } catch (const Error& error) {
      if (views_ == 0) obstacle_ = error.cause();
      return false;
    }
  }

  /// It gets a fifth of the time at most.
  void update_slice(const Job& job) {
    if (shown_views_ == views_ || since_slice_.seconds() < std::max(0.5, 4 * slice_seconds_))
      return stop_.sleep(shown_views_ == views_ ? 0 : seconds_between_looks);
    const Stopwatch watch;
    try {
      shown_views_ = views_;
      slice_->update(job);
    } catch (const Error&) {
      slice_seconds_ = 0;  // There are too few views yet, or the budget has no room.
    }
    slice_seconds_ = watch.seconds();
    since_slice_ = {};
  }

  Outcome finish(PreparedJob prepared) {
    if (early_->done() > 0) {
      Job job(prepared.in(request_));
      JobSurvey survey(job, job.resources(request_.reslice_dir), observer_, stop_);
      survey.run(communicator_);
      const std::size_t done = early_->done();
      const bool is_refused = survey.finding() && survey.finding()->refusal;
      if (survey.finding() && !is_refused)
        prepared.finding = std::make_shared<const Finding>(*survey.finding());
      if (std::optional<stores::EarlyWork> work = is_refused ? std::nullopt : early_->complete(job)) {
        prepared.early = std::move(*work);
        observer_.say(counted(done, "projection") + " went through the first section as they came.");
      } else {
        observer_.say(
            "The first section is done again, since the whole scan gives it other frames, flats or levels.");
      }
    }
    Outcome outcome = run_into_folder(prepared.in(request_), communicator_, observer_, stop_.token);
    since_slice_ = {};
    slice_seconds_ = 0;
    try {
      if (!outcome.fault) slice_->update(Job(prepared.in(request_)));
    } catch (const Error& error) {
      observer_.warn("there is no last preview: " + error.cause());
    }
    return outcome;
  }

  [[noreturn]] void refuse(const std::string& what) const {
    throw Error(fmt::format("the writer of {} {}, after {}{}", request_.scan.string(), what,
                            counted(views_, "projection"), obstacle_.empty() ? "" : ": " + obstacle_),
                "If it is only slow, give a longer --timeout. To use the frames that there are, run without "
                "--follow.");
  }

  Request request_;
  Communicator& communicator_;
  Observer& observer_;
  StopRequest stop_;
  Pipeline pipeline_;
  loaders::LoaderOptions loader_;
  std::optional<EarlySection> early_;
  std::optional<LiveSlice> slice_;
  std::optional<Bytes> first_resident_;

  /// As they were last opened.
  std::shared_ptr<const InputFiles> files_ = std::make_shared<InputFiles>();
  std::size_t views_ = 0;
  /// While it opens as any run would open it.
  std::optional<PreparedJob> whole_;
  std::string obstacle_;
  std::optional<std::uint64_t> stamp_;
  bool has_work_ = false;
  bool has_had_writer_ = false;
  bool was_at_work_ = false;
  Stopwatch since_change_;
  double longest_pause_ = 0;

  std::size_t shown_views_ = 0;
  Stopwatch since_slice_;
  double slice_seconds_ = 0;
  Stopwatch since_line_;
};

}  // namespace

Outcome follow_into_folder(const Request& request, Communicator& communicator, Observer& observer,
                           const std::stop_token& stop) {
  try {
    return Follower(request, communicator, observer, stop).run();
  } catch (const std::exception&) {
    const StopRequest stop_request{stop, request.owner};
    return gather_outcome(communicator, {summary_of_process(0), current_fault(stop_request)}, stop_request);
  }
}

}  // namespace sinoflow::engine
