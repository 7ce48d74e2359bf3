#include "engine/batch/scan_run.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "engine/run/run.hpp"
#include "engine/sweep/sweep.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/distributed/communicator.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/usage.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::engine {
namespace {

/// This process hardly grows while it waits. The pages that it shares with a run count twice, as they do for
/// a scheduler that adds up resident sizes.
Bytes allowance_for_batch() { return round_up(resident_bytes() + 1_MiB, 4_MiB); }

std::optional<double> reported_side_output(const Value& report, const Step& step, const std::string& name) {
  return report.at_or_null("side_outputs").at_or_null(step.id).at_or_null(step.published_name(name)).number();
}

/// That of the last step which takes or finds one.
std::optional<double> centre_of_run(const Value& report, const Pipeline& pipeline) {
  for (std::size_t index = pipeline.steps.size(); index-- > 0;) {
    const Step& step = pipeline.steps[index];
    if (finds_centre(*step.entry)) return reported_side_output(report, step, "cor");
    const Argument* const centre = find_argument(step, "center");
    if (centre == nullptr) continue;
    if (const std::optional<Link>& link = centre->link)
      return reported_side_output(report, pipeline.steps[link->step], link->side_output);
    return is_swept(step, "center") ? std::nullopt : centre->value.number();
  }
  return std::nullopt;
}

/// What `run --resume` lets pass, as there the user has chosen the folder: a scan that has the name, size and
/// time of another, and a report too old to have fingerprints.
void protect_other_run(const std::filesystem::path& folder, const std::filesystem::path& scan) {
  const Value report = read_report(folder);
  const std::string hint = "Remove that folder, or use another OUT_DIR.";
  const Value& earlier = report.at_or_null("scan");
  if (std::error_code ignored;
      earlier.kind() == Value::Kind::text && std::filesystem::exists(earlier.text(), ignored) &&
      std::filesystem::exists(scan, ignored) && !std::filesystem::equivalent(earlier.text(), scan, ignored))
    throw Error(fmt::format("{} holds a run of another scan, {}", folder.string(), earlier.text()), hint);
  if (report.at_or_null("status").is_word("completed") && report.find("identity") == nullptr)
    throw Error(folder.string() + " holds a finished run whose report does not say what it was made from",
                hint);
}

void note_fault(const Fault& fault, const StopRequest& stop, ScanRow& row) {
  const bool was_stopped =
      fault.kind == Fault::Kind::stopped ||
      (fault.signal != 0 && (stop.is_made() || fault.signal == SIGTERM || fault.signal == SIGINT));
  row.status = was_stopped ? ScanStatus::interrupted : ScanStatus::failed;
  if (was_stopped) return;
  row.error = fault.signal == 0
                  ? fault.message
                  : fmt::format("its process was ended by a signal ({})", strsignal(fault.signal));
  if (fault.signal == SIGKILL) row.error += "\n  If the system ran out of memory, lower --max-memory.";
}

}  // namespace

std::optional<Fault> try_isolated(const StopRequest& stop, FunctionRef<void()> work) {
  if (stop.owner != nullptr) return stop.owner->isolate(work);
  try {
    work();
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault;
  } catch (const std::exception&) {
    return current_fault(stop);
  }
}

ScanRow run_listed_scan(const ListedScan& scan, Request request, const Pipeline& pipeline, Observer& observer,
                        const StopRequest& stop) {
  request.scan = scan.path;
  request.output_folder_name = scan.folder;
  request.is_in_batch = true;
  if (request.owner != nullptr) request.batch_allowance = allowance_for_batch();
  const std::filesystem::path folder = request.out_dir / scan.folder;
  const std::optional<std::uint64_t> earlier_report = file_stamp(folder / report_name);

  const Stopwatch watch;
  const std::optional<Fault> fault = try_isolated(stop, [&] {
    protect_other_run(folder, scan.path);
    Communicator alone;
    if (const Outcome outcome = run_into_folder(request, alone, observer, stop.token); outcome.fault)
      throw Fault(*outcome.fault);
  });
  const bool has_new_report = file_stamp(folder / report_name) != earlier_report;
  ScanRow row{.scan = scan,
              .status = has_new_report ? ScanStatus::completed : ScanStatus::skipped,
              .seconds = watch.seconds()};
  if (fault) note_fault(*fault, stop, row);
  // What lies there may be the report of another pipeline or scan.
  if (fault && !has_new_report) return row;

  const Value report = read_report(folder);
  row.centre = centre_of_run(report, pipeline);
  // A run that was killed has left the figures of its start.
  if (const Value* const status = report.find("status"); status == nullptr || status->is_word("running"))
    return row;
  row.seconds = report.at_or_null("seconds").number();
  if (const auto peak = report.at_or_null("measured_peak_bytes").number())
    row.peak = static_cast<Bytes>(*peak);
  if (const Value& warnings = report.at_or_null("warnings"); warnings.kind() == Value::Kind::list)
    row.warnings = warnings.list().size();
  return row;
}

}  // namespace sinoflow::engine
