#include <fmt/core.h>

#include <cstring>

#include "cli/commands.hpp"
#include "cli/monitor.hpp"
#include "cli/preflight.hpp"
#include "cli/progress.hpp"
#include "cli/run_folder.hpp"
#include "cli/run_log.hpp"
#include "cli/signals.hpp"
#include "methods/simd/dispatch.hpp"
#include "runtime/core/version.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/report/json.hpp"
#include "runtime/report/plan_report.hpp"
#include "runtime/report/run_report.hpp"
#include "runtime/run/task_runner.hpp"
#include "stores/folder_storage.hpp"

namespace sinoflow {
namespace {

class MonitoredLog : public RunLog {
 public:
  MonitoredLog(const Plan& plan, const std::filesystem::path& folder, Monitor& monitor)
      : RunLog(plan, folder), monitor_(monitor) {}

  void section_started(std::size_t section) override {
    section_ = section;
    RunLog::section_started(section);
  }
  void timed(const Timing& timing) override { monitor_.add(section_, timing); }
  Parallelism* account_for(std::size_t section, const TracedPart& part) override {
    return monitor_.account_for(section, part);
  }

 private:
  Monitor& monitor_;
  std::size_t section_ = 0;
};

/// A planned run in its folder, from the first line of its log to its report.
class Run {
 public:
  Run(const JobOptions& options, const Job& job, const DeviceChoice& device, const Plan& plan,
      const std::filesystem::path& folder, Stopwatch watch)
      : options_(options),
        job_(job),
        device_(device),
        plan_(plan),
        folder_(folder),
        watch_(watch),
        monitor_(options, plan, folder),
        log_(plan, folder, monitor_) {}

  void carry_out() {
    introduce();
    // So that the report of an earlier run in this folder cannot pass for this one's.
    report(RunStatus::running);
    try {
      compute();
    } catch (const Interrupted&) {
      log_.say(fmt::format("Stopped by a signal ({}). What was unfinished has been removed.",
                           strsignal(pending_signal())));
      report(RunStatus::interrupted);
      throw;
    } catch (const std::exception& error) {
      report_failure(error.what());
      throw;
    }
    log_.say(fmt::format("Finished in {}, with a peak of {}. The results are in {}",
                         format_duration(watch_.seconds()), format_size(peak_resident_bytes()),
                         folder_.string()));
    report(RunStatus::completed);
    monitor_.write(record_, watch_.seconds());
  }

 private:
  void introduce() {
    const Shape& shape = plan_.scan.volume.shape;
    log_.say(fmt::format("sinoflow {}: {}, {} of {} x {}", version(), options_.scan.string(),
                         counted(shape.angles, "projection"), shape.rows, shape.columns));
    if (plan_.sweep) log_.say(sweep_as_text(plan_));
    log_.say(device_.description());
    log_.say(fmt::format("Planned: {} of a budget of {}, on {} ({})", format_size(plan_.peak),
                         format_size(plan_.budget), counted(plan_.workers, "thread"), name_of(active_isa())));
    log_.note("The plan:\n" + plan_as_text(plan_));
    for (const std::string& warning : device_.warnings()) log_.warn(warning);
    for (const std::string& warning : plan_.warnings) log_.warn(warning);
    write_pipeline_copy(folder_, pipeline_file(), job_.pipeline_copy());
  }

  /// The user's file, or where there is none, the copy.
  std::filesystem::path pipeline_file() const {
    return job_.text().origin == PipelineText::Origin::file ? job_.text().name : folder_ / job_.text().name;
  }

  void compute() {
    FolderStorage storage(folder_, options_.reslice_dir.value_or(folder_), plan_.scan.volume.shape,
                          {options_.frames_per_chunk, options_.compress_intermediate});
    MemoryBudget budget(plan_.peak_leased);
    MemoryBudget device_budget(plan_.device_peak);
    std::optional<DeviceSide> gpu;
    if (device_.device() != nullptr) gpu.emplace(DeviceSide{*device_.device(), device_budget});
    TaskRunner(plan_, job_.scan(), storage, budget, log_, record_, gpu ? &*gpu : nullptr).run();
  }

  void report_failure(const std::string& error) {
    log_.record_error(error);
    try {
      report(RunStatus::failed, error);
    } catch (const Error& second) {
      // On a full disk, say. The first failure is the one to pass on, and no report is better than a false
      // one.
      log_.warn(second.what());
      std::error_code ignored;
      std::filesystem::remove(folder_ / report_name, ignored);
    }
  }

  void report(RunStatus status, const std::string& error = {}) const {
    const RunSummary summary{.status = status,
                             .error = error,
                             .scan = std::filesystem::absolute(options_.scan),
                             .pipeline = std::filesystem::absolute(pipeline_file()),
                             .gpu = device_.device() == nullptr ? "" : device_.device()->name(),
                             .seconds = watch_.seconds(),
                             .measured_peak = peak_resident_bytes(),
                             .traffic = traffic_so_far(),
                             .warnings = log_.warnings()};
    write_whole_file(folder_ / report_name, to_json(run_report(plan_, record_, summary)));
  }

  const JobOptions& options_;
  const Job& job_;
  const DeviceChoice& device_;
  const Plan& plan_;
  std::filesystem::path folder_;
  Stopwatch watch_;
  Monitor monitor_;
  MonitoredLog log_;
  RunRecord record_;
};

}  // namespace

void run_command(const JobOptions& options) {
  const Stopwatch watch;
  refuse_several_tasks();
  const Job job(options);
  const std::filesystem::path folder = run_folder_for(options);
  // First, since the leftovers of a killed run may be what fills the disk.
  sweep_leftovers(folder, options);
  const std::filesystem::path scratch_folder = options.reslice_dir.value_or(folder);
  Resources resources = job.resources(scratch_folder);
  const DeviceChoice device = job.choose_device(resources);
  const Plan plan = plan_for_machine(job, resources, {folder, scratch_folder, job.limit_on_given_budget()});
  defer_signals();
  Run(options, job, device, plan, create_run_folder(folder, options), watch).carry_out();
}

}  // namespace sinoflow
