#include <fmt/format.h>

#include <limits>

#include "engine/batch/scan_run.hpp"
#include "engine/batch/shard.hpp"
#include "engine/engine.hpp"
#include "engine/job/job.hpp"
#include "engine/run/run_folder.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/storage/temporary_file.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/images/tiff_scan.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::engine {
namespace {

/// Not in this process, whose children could not use CUDA once it had.
void require_demanded_gpu(const DeviceOptions& device, const StopRequest& stop) {
  if (device.kind != DeviceOptions::Kind::cuda) return;
  const std::optional<Fault> fault = try_isolated(stop, [&] {
    Communicator alone;
    const DeviceChoice choice(device, std::numeric_limits<Bytes>::max(), alone, {});
  });
  if (stop.is_made()) throw Interrupted();
  if (fault) throw Error(fault->signal == 0 ? fault->message : "--device cuda: starting CUDA has crashed");
}

std::vector<ScanRow> take_share(const BatchOptions& batch, const ShardChoice& choice,
                                const std::filesystem::path& out_dir, Observer& observer) {
  const std::vector<ListedScan> scans = list_scans(batch.scans, out_dir);
  std::vector<ScanRow> rows;
  // In turn, so that scans which grow along the list are shared evenly.
  for (std::size_t index = choice.shard.index; index < scans.size(); index += choice.shard.count)
    rows.push_back({.scan = scans[index]});
  if (const std::size_t repeats = batch.scans.size() - scans.size(); repeats > 0)
    observer.say(fmt::format("Leaving out {} of scans in the list.", counted(repeats, "repeat")));
  if (choice.shard.count > 1) {
    observer.say(fmt::format("Shard {}/{} has {} of {}.", choice.shard.index, choice.shard.count, rows.size(),
                             counted(scans.size(), "scan")));
  }
  if (choice.is_from_array) {
    observer.say(
        "The other tasks of this SLURM array must have the same list. Where each has its own, give "
        "--shard 0/1.");
  }
  return rows;
}

/// Where OUT_DIR was left out, the first scan has taken its place.
void refuse_scan_as_out_dir(const std::filesystem::path& out_dir, const std::filesystem::path& next) {
  std::error_code ignored;
  const bool are_tiff_folders = std::filesystem::is_directory(next, ignored) && is_tiff(next) &&
                                std::filesystem::is_directory(out_dir, ignored) && is_tiff(out_dir);
  if (!are_tiff_folders && !zarr::is_store(out_dir) && !std::filesystem::is_regular_file(out_dir, ignored))
    return;
  throw Error(out_dir.string() + " is a scan or another file, and cannot be OUT_DIR",
              "OUT_DIR comes before the scans: batch PIPELINE OUT_DIR SCAN...");
}

void run_in_turn(std::vector<ScanRow>& rows, const Request& request, const Pipeline& pipeline,
                 const std::filesystem::path& csv, Observer& observer, const StopRequest& stop) {
  for (std::size_t index = 0; index < rows.size() && !stop.is_made(); ++index) {
    ScanRow& row = rows[index];
    row.status = ScanStatus::running;
    try {
      write_whole_file(csv, rows_as_csv(rows));
    } catch (const Error& error) {
      if (index == 0) throw;
      // A disk that one scan has filled may have room again by the end.
      observer.warn(error.cause());
    }
    observer.say(fmt::format("{}[{}/{}] {}", index == 0 ? "" : "\n", index + 1, rows.size(),
                             printable(row.scan.path)));
    try {
      row = run_listed_scan(row.scan, request, pipeline, observer, stop);
    } catch (const Error& error) {
      row = {.scan = row.scan, .status = ScanStatus::failed, .error = error.what()};
    }
    if (!row.error.empty()) observer.report_error(row.error);
  }
}

}  // namespace

BatchResult batch(const BatchOptions& options, Request request, Observer& observer,
                  const std::stop_token& stop) {
  if (options.scans.empty() || !request.has_scan_file())
    throw Error("a batch needs a list of scans, each a file or a folder");
  const StopRequest stop_request{stop, request.owner};
  const ShardChoice choice = choose_shard(options, request.max_memory);
  const PipelineText text = pipeline_text(request);
  const Pipeline pipeline = load_pipeline(text, request);
  request.pipeline_contents = text.text;
  refuse_scan_as_out_dir(request.out_dir, options.scans.front());
  std::vector<ScanRow> rows = take_share(options, choice, request.out_dir, observer);
  stop_request.defer_signals();
  require_demanded_gpu(request.device, stop_request);
  create_output_folder(request.out_dir);
  sweep_temporary_files(request.out_dir);

  const std::filesystem::path csv = request.out_dir / choice.csv_name;
  if (is_foreign_file(csv, "format_version,scan,"))
    throw Error(csv.string() + " is not the table of an earlier batch",
                "Move it away, or use another OUT_DIR.");
  run_in_turn(rows, request, pipeline, csv, observer, stop_request);
  observer.say("\n" + rows_as_table(rows));
  write_whole_file(csv, rows_as_csv(rows));
  return {std::move(rows), csv};
}

}  // namespace sinoflow::engine
