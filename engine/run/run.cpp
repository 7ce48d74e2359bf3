#include "engine/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "engine/job/prepared_job.hpp"
#include "engine/job/progress.hpp"
#include "engine/job/shell_word.hpp"
#include "engine/report/acquisition_report.hpp"
#include "engine/report/plan_report.hpp"
#include "engine/sweep/sweep.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/version.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/execute/task_runner.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {
namespace {

std::string what_is_kept(const Request& request, const std::filesystem::path& folder, Bytes elsewhere) {
  const std::string name = request.output_folder_name.value_or(folder.filename());
  return fmt::format(
      "{} of unfinished files are kept. To go on, run {}{}.",
      format_size(space_taken(folder / unfinished_folder) + elsewhere),
      request.prepared && request.prepared->is_part ? "the whole again with --resume"
      : request.is_in_batch                         ? "the batch again"
                            : "again with --output-folder-name " + shell_word(name) + " --resume",
      has_dated_name(folder) ? "; any other run into " + request.out_dir.string() + " clears them" : "");
}

std::string stopping_line(const Request& request, int signal, const std::filesystem::path& folder,
                          Bytes kept_elsewhere) {
  return fmt::format("Stopped {}. {}",
                     signal == 0 ? "on request" : fmt::format("by a signal ({})", strsignal(signal)),
                     what_is_kept(request, folder, kept_elsewhere));
}

void remove_page(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::remove(folder / page_name, ignored);
}

/// The parts of a run, as far as it has come.
struct RunParts {
  std::optional<Job> job;
  std::optional<RunSetup> setup;
  std::optional<Run> run;
};

void set_up_and_compute(RunParts& parts, const Request& request, Communicator& all, Communicator& alone,
                        Observer& observer, const std::stop_token& stop) {
  if (request.to_memory || request.out_dir.empty())
    throw Error("this run needs a folder for its results",
                "Give an OUT_DIR. Only a single run can keep them in memory.");
  if (request.resume && !request.output_folder_name) throw Error("--resume requires --output-folder-name");
  const Stopwatch watch;
  active_isa();  // Refuses a wrong SINOFLOW_ISA.
  Job& job = parts.job.emplace(request);
  require_same(has_sweep(job.pipeline()) ? "a sweep" : "no sweep", "pipeline", "Give all ranks the same one.",
               all);
  const bool is_shared = job.working_ranks(all.size()) == all.size();
  if (!is_shared) {
    all.barrier();
    if (!all.is_root()) return;
  }
  Communicator& communicator = is_shared ? all : alone;
  const RunSetup& setup =
      parts.setup.emplace(job, communicator, all.size(), observer, StopRequest{stop, request.owner});
  if (!setup.is_finished())
    return parts.run.emplace(job, setup, communicator, watch, observer, stop).compute();
  if (const std::optional<RunFolder>& folder = setup.folder()) {
    folder->clear_leftovers();
    folder->clear_unfinished();
    observer.say(fmt::format("The run in {} has finished already.", setup.path().string()));
  }
}

}  // namespace

Run::Run(const Job& job, const RunSetup& setup, Communicator& communicator, Stopwatch watch,
         Observer& observer, std::stop_token stop)
    : request_(job.request()),
      job_(job),
      setup_(setup),
      plan_(setup.plan()),
      communicator_(communicator),
      watch_(watch),
      stop_{std::move(stop), request_.owner},
      timeline_(watch, job.opening().baseline.value_or(0)),
      thumbnails_(plan_),
      copy_(job, setup.path(), read_report(setup.path())),
      monitor_(communicator.is_root() ? request_ : Request(), plan_, setup.path()),
      log_(plan_, setup.path(), communicator.is_root(), request_.resume, monitor_, timeline_, observer,
           stop_),
      storage_(storage_setting(), communicator) {}

stores::StorageSetting Run::storage_setting() {
  return {.results = {setup_.path(), plan_.scan.volume.shape, job_.saved_format()},
          .scratch_folder = request_.reslice_dir,
          .identity = setup_.identity().as_value(),
          .earlier = setup_.folder() ? setup_.folder()->earlier() : std::nullopt,
          .warnings =
              [this] {
                const std::span found = std::span(log_.warnings()).subspan(opening_warnings_);
                return std::vector(found.begin(), found.end());
              },
          .warn = [this](const std::string& line) { log_.warn(line); },
          .early = request_.prepared ? request_.prepared->early : stores::EarlyWork{}};
}

void Run::compute() {
  stop_.defer_signals();
  log_header();
  if (request_.owner != nullptr) start_deadline();
  if (communicator_.is_root()) {
    // So that the report of an earlier run in this folder cannot pass for this one's.
    remove_page(setup_.path());
    copy_.write();
    report(summary(RunStatus::running), record_);
    report_as_page(summary(RunStatus::running));
  }
  if (const Finding* const finding = setup_.finding()) {
    if (!finding->is_centre_given && !finding->survey.curve.empty()) {
      log_.illustrated(
          *plan_.trace[finding->step].step,
          Curve{"Column", "Match of opposite views", finding->survey.curve, finding->survey.line.centre}
              .on_detector(finding->binning));
    }
    finding->pass_on(log_);
  }
  MemoryBudget budget(plan_.peak_leased);
  MemoryBudget device_budget(plan_.device_peak);
  std::optional<DeviceSide> gpu;
  if (Device* const device = setup_.device().device()) gpu.emplace(DeviceSide{*device, device_budget});
  const auto writes_zarr = [](const Step& step) { return step.name.method == "save_to_zarr"; };
  ProcessOwner* const compressing =
      request_.compress_intermediate || std::ranges::any_of(job_.pipeline().steps, writes_zarr)
          ? request_.owner
          : nullptr;
  if (compressing != nullptr) compressing->keep_codec_memory(plan_.budget - plan_.peak);
  TaskRunner(plan_, job_.scan(), storage_.parts(), budget, log_, record_, gpu ? &*gpu : nullptr,
             &communicator_)
      .run(thumbnails_);
  if (compressing != nullptr) compressing->keep_codec_memory(0);
}

void Run::log_header() {
  const Shape& shape = plan_.scan.volume.shape;
  log_.say(fmt::format("sinoflow {}: {}, {} of {} x {}", version(), request_.scan_name().string(),
                       counted(shape.angles, "projection"), shape.rows, shape.columns));
  if (has_sweep(job_.pipeline())) log_.say(sweep_as_text(plan_));
  if (setup_.finding() != nullptr) {
    for (const Fact& fact : acquisition_facts(acquisition_report(plan_, {}, setup_.finding())))
      log_.say(fact.name + ": " + fact.value);
  }
  log_.say(setup_.device().description(plan_));
  log_.say(fmt::format("Planned{}: {} of a budget of {}, on {} ({})",
                       plan_.ranks > 1 ? fmt::format(" for each of {} ranks", plan_.ranks) : "",
                       format_size(plan_.peak), format_size(plan_.budget), counted(plan_.workers, "thread"),
                       name_of(active_isa())));
  log_.note("The plan:\n" + plan_as_text(plan_));
  if (!setup_.folder()) return;
  const RunFolder& folder = *setup_.folder();
  for (const auto* warnings : {&setup_.device().warnings(), &plan_.warnings, &folder.warnings()}) {
    for (const std::string& warning : *warnings) log_.warn(warning);
  }
  opening_warnings_ = log_.warnings().size();
  if (!folder.earlier()) return;
  log_.say("Resuming from what an earlier attempt has left.");
  for (const std::string& warning : folder.earlier()->warnings) log_.warn(warning);
}

// The other threads may be anywhere by then, so it uses nothing that they change.
void Run::start_deadline() {
  deadline_ = request_.owner->start_signal_deadline(
      seconds_to_stop(communicator_), [this, last = summary(RunStatus::interrupted)]() mutable {
        const std::lock_guard lock(closing_);
        if (!communicator_.is_root() || has_last_report_) return;
        const std::string line = stopping_line(request_, stop_.signal(), setup_.path(), 0);
        for (const char* name : {"user.log", "debug.log"})
          std::ofstream(setup_.path() / name, std::ios::app) << line << '\n';
        request_.owner->print_at_deadline(line);
        last.seconds = watch_.seconds();
        last.ranks = {summary_of_process(0)};
        try {
          report(last, {});
          write_page(setup_.path() / page_name, {plan_, last, job_.pipeline_copy(), line});
        } catch (const Error& error) {
          request_.owner->print_at_deadline(fmt::format("warning: {}", error.what()));
        }
      });
}

RankResult Run::finish(const std::optional<Fault>& fault) {
  RankResult result{.fault = fault};
  const bool was_stopped = fault && fault->message.empty();
  try {
    if (was_stopped) storage_.save();
  } catch (const Error& error) {
    log_.warn(error.cause());
  }
  storage_.wait_until_idle();
  if (was_stopped || (fault && request_.resume)) result.kept_bytes = storage_.trim_scratch();
  result.summary = own_summary(record_.slices);
  if (!communicator_.is_root()) result.warnings = log_.warnings();
  return result;
}

void Run::close(const Outcome& outcome) {
  const std::optional<Fault>& fault = outcome.fault;
  if (fault && (fault->kind == Fault::Kind::stopped || request_.resume)) storage_.keep_scratch_files();
  if (!setup_.folder()) return;
  for (const std::string& warning : outcome.warnings) log_.warn(warning);
  const std::lock_guard lock(closing_);
  has_last_report_ = true;
  if (fault) return close_unfinished(outcome, *fault);

  const RunSummary completed = summary(RunStatus::completed, outcome.ranks);
  try {
    report(completed, record_);
  } catch (const Error&) {
    close_unfinished(outcome, current_fault(stop_));
    throw;
  }
  report_as_page(completed);
  if (record_.resumed_slices > 0)
    log_.say(counted(record_.resumed_slices, "slice") + " had been done before.");
  log_.say(fmt::format("Finished in {}, with a peak of {}. The results are in {}",
                       format_duration(completed.seconds), format_size(completed.measured_peak()),
                       setup_.path().string()));
  if (std::error_code ignored; std::filesystem::exists(setup_.path() / page_name, ignored))
    log_.say("For pictures, open " + (setup_.path() / page_name).string());
  clear_unfinished();
  monitor_.write(record_, watch_.seconds());
}

void Run::close_unfinished(const Outcome& outcome, const Fault& fault) {
  RunSummary last =
      summary(fault.kind == Fault::Kind::stopped ? RunStatus::interrupted : RunStatus::failed, outcome.ranks);
  last.error = fault.message;
  std::string stopping;
  try {
    if (fault.kind == Fault::Kind::stopped) {
      stopping = stopping_line(request_, fault.signal, setup_.path(), outcome.kept_bytes);
      log_.say(stopping);
    } else {
      // First, as that may make room for the report.
      if (!request_.resume && outcome.is_agreed) clear_unfinished();
      log_.record_error(fault.message);
      if (request_.resume) log_.say(what_is_kept(request_, setup_.path(), outcome.kept_bytes));
    }
    report(last, record_);
  } catch (const Error& second) {
    // On a full disk, say. The first failure is the one to pass on, and no report is better than a false one.
    log_.warn(second.what());
    std::error_code ignored;
    std::filesystem::remove(setup_.path() / report_name, ignored);
  }
  report_as_page(last, stopping);
}

void Run::clear_unfinished() {
  try {
    setup_.folder().value().clear_unfinished();
  } catch (const Error& error) {
    log_.warn(error.cause());  // It changes nothing of the outcome, and the next run clears the rest.
  }
}

RankSummary Run::own_summary(std::size_t slices) const {
  RankSummary own = summary_of_process(slices);
  // The kernel counts over the whole life of the process.
  if (!job_.opening().baseline) return own;
  own.measured_peak =
      std::ranges::max(timeline_.memory().readings(), {}, &MemoryHistory::Reading::resident).resident;
  own.traffic = {own.traffic.read - traffic_before_.read, own.traffic.written - traffic_before_.written};
  return own;
}

RunSummary Run::summary(RunStatus status, std::vector<RankSummary> ranks) const {
  const Device* const device = plan_.uses_device() ? setup_.device().device() : nullptr;
  if (ranks.empty()) ranks.push_back(own_summary(record_.slices));
  return {.status = status,
          .scan = request_.has_scan_file() ? absolute_place(request_.scan) : request_.scan_name(),
          .pipeline = std::filesystem::absolute(
              job_.text().origin == PipelineText::Origin::file ? job_.text().name : copy_.path()),
          .gpu = device == nullptr ? "" : device->name(),
          .seconds = watch_.seconds(),
          .identity = setup_.identity().as_value(),
          .acquisition = acquisition_report(plan_, record_.side_outputs, setup_.finding()),
          .ranks = std::move(ranks),
          .warnings = log_.warnings()};
}

void Run::report(const RunSummary& summary, const RunRecord& record) const {
  Value::Map entries = run_report(plan_, record, summary).map();
  entries.push_back({"pipeline_copy", copy_.as_value()});
  write_whole_file(setup_.path() / report_name, to_json(std::move(entries)));
}

void Run::report_as_page(const RunSummary& summary, const std::string& stopping_line) {
  PageContents contents{plan_, summary, job_.pipeline_copy(), stopping_line};
  if (summary.status != RunStatus::running)
    contents.measurements.emplace(Measurements{record_, thumbnails_, timeline_});
  timeline_.read_memory();
  try {
    write_page(setup_.path() / page_name, contents);
  } catch (const Error& error) {
    remove_page(setup_.path());
    log_.warn(fmt::format("there is no {}: {}", page_name, error.cause()));
  }
}

Outcome run_into_folder(const Request& request, Communicator& communicator, Observer& observer,
                        const std::stop_token& stop) {
  const StopRequest stop_request{stop, request.owner};
  Communicator alone;
  RunParts parts;
  std::optional<Fault> fault;
  try {
    set_up_and_compute(parts, request, communicator, alone, observer, stop);
  } catch (const std::exception&) {
    fault = current_fault(stop_request);
  }
  Outcome outcome = gather_outcome(
      communicator, parts.run ? parts.run->finish(fault) : RankResult{summary_of_process(0), fault},
      stop_request);
  if (parts.setup) {
    outcome.folder = parts.setup->path();
    outcome.volume = last_saved_volume(parts.job.value().pipeline());
  }
  if (parts.run) parts.run->close(outcome);
  return outcome;
}

std::optional<std::string> last_saved_volume(const Pipeline& pipeline) {
  std::optional<std::string> name;
  bool holds_slices = false;
  for (const Step& step : pipeline.steps) {
    holds_slices = holds_slices || step.entry->about.is_reconstruction;
    if (holds_slices && step.saved_as) name = step.saved_as;
  }
  return name;
}

}  // namespace sinoflow::engine
