#include <fmt/format.h>

#include <limits>
#include <string>

#include "engine/batch/scan_run.hpp"
#include "engine/batch/watched_folder.hpp"
#include "engine/engine.hpp"
#include "engine/job/job.hpp"
#include "engine/job/made_pipeline.hpp"
#include "engine/job/request.hpp"
#include "engine/run/run_folder.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/storage/temporary_file.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/images/listing.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/distributed/launch.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::engine {
namespace {

/// This process's part of a batch.
struct ShardChoice {
  Shard shard;
  /// No other task of the batch writes a file of that name.
  std::string csv_name;
  /// Nobody has asked for it with --shard.
  bool is_from_array = false;
};

/// SLURM does not list an array's indices, so a task knows its place only where they are evenly spaced.
Shard shard_of_array(std::size_t id) {
  const std::optional<std::size_t> first = number_in_environment("SLURM_ARRAY_TASK_MIN");
  const std::optional<std::size_t> last = number_in_environment("SLURM_ARRAY_TASK_MAX");
  const std::size_t step = number_in_environment("SLURM_ARRAY_TASK_STEP").value_or(1);
  const std::size_t count = number_in_environment("SLURM_ARRAY_TASK_COUNT").value_or(0);
  const std::string hint =
      "Use a range, such as --array=0-9. Or give --shard $SLURM_ARRAY_TASK_ID/N, where N counts all shards.";
  if (!first || !last || count == 0)
    throw Error("SLURM_ARRAY_TASK_ID is set, but not all of its _MIN, _MAX and _COUNT", hint);
  if (step == 0 || *last != *first + (count - 1) * step || id < *first || id > *last ||
      (id - *first) % step != 0) {
    throw Error(fmt::format("the {} tasks of this SLURM array do not go from {} to {} in steps of {}, so "
                            "task {} cannot tell which scans are its own",
                            count, *first, *last, step, id),
                hint);
  }
  return {(id - *first) / step, count};
}

/// By --shard, or else by the variables of a SLURM array. Throws Error where the tasks might leave scans out
/// between them, or take the same memory twice.
ShardChoice choose_shard(const BatchOptions& batch, const MemoryChoice& max_memory) {
  if (const std::optional<Launcher> launch = launch_of_several();
      launch && (!batch.shard || batch.shard->count < launch->tasks ||
                 max_memory.kind == MemoryChoice::Kind::available)) {
    throw Error(launch->description() + ", but the tasks of a batch share neither scans nor memory",
                "Start one task, or a job array. Or give each task its own --shard I/N, and a --max-memory.");
  }
  const std::optional<std::size_t> task = number_in_environment("SLURM_ARRAY_TASK_ID");
  const Shard shard = batch.shard ? *batch.shard : task ? shard_of_array(*task) : Shard();
  if (shard.count > 1)
    return {shard, fmt::format("batch-{}-of-{}.csv", shard.index, shard.count), !batch.shard};
  // The tasks of an array may each have a list of their own, and one OUT_DIR.
  return {shard, task ? fmt::format("batch-task-{}.csv", *task) : "batch.csv"};
}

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
  const bool are_tiff_folders = loaders::is_image_folder(next) && loaders::is_image_folder(out_dir);
  if (!are_tiff_folders && !zarr::is_store(out_dir) && !std::filesystem::is_regular_file(out_dir, ignored))
    return;
  throw Error(out_dir.string() + " is a scan or another file, and cannot be OUT_DIR",
              "OUT_DIR comes before the scans: batch PIPELINE OUT_DIR SCAN...");
}

/// With the table up to date meanwhile.
void run_row(std::vector<ScanRow>& rows, std::size_t index, const Request& request, const Pipeline& pipeline,
             const std::filesystem::path& csv, Observer& observer, const StopRequest& stop) {
  ScanRow& row = rows[index];
  row.status = ScanStatus::running;
  try {
    write_whole_file(csv, rows_as_csv(rows));
  } catch (const Error& error) {
    if (index == 0) throw;
    // A disk that one scan has filled may have room again by the end.
    observer.warn(error.cause());
  }
  observer.say(
      fmt::format("{}[{}/{}] {}", index == 0 ? "" : "\n", index + 1, rows.size(), printable(row.scan.path)));
  try {
    row = run_listed_scan(row.scan, request, pipeline, observer, stop);
  } catch (const Error& error) {
    row = {.scan = row.scan, .status = ScanStatus::failed, .error = error.what()};
  }
  if (!row.error.empty()) observer.report_error(row.error);
}

std::vector<ScanRow> run_arrivals(WatchedFolder& folder, Request request, const Pipeline& pipeline,
                                  const std::filesystem::path& csv, Observer& observer,
                                  const StopRequest& stop) {
  std::vector<ScanRow> rows;
  while (const std::optional<WatchedFolder::Arrival> arrival = folder.next()) {
    const auto is_same = [&](const ScanRow& row) { return row.scan.path == arrival->scan.path; };
    const auto index = static_cast<std::size_t>(std::ranges::find_if(rows, is_same) - rows.begin());
    if (index == rows.size()) rows.push_back({.scan = arrival->scan});
    request.resume = !arrival->is_again;
    run_row(rows, index, request, pipeline, csv, observer, stop);
    try {
      write_whole_file(csv, rows_as_csv(rows));
    } catch (const Error& error) {
      observer.warn(error.cause());
    }
  }
  std::ranges::copy(folder.waiting(), std::back_inserter(rows));
  return rows;
}

}  // namespace

BatchResult batch(const BatchOptions& options, Request request, Observer& observer,
                  const std::stop_token& stop) {
  const bool watches = !options.watched.empty();
  if (options.scans.empty() != watches || !request.has_scan_file())
    throw Error("a batch needs either a list of scans, each a file or a folder, or a folder to --watch");
  if (request.series || request.follow)
    throw Error("a batch makes one volume of each whole scan",
                "Use 'sinoflow run' for --series and --follow.");
  if (request.timeout_seconds && !watches)
    throw Error("--timeout has no meaning without --watch", "Leave it out.");
  const StopRequest stop_request{stop, request.owner};
  const ShardChoice choice = choose_shard(options, request.max_memory);
  if (watches && choice.shard.count > 1)
    throw Error("the tasks of an array cannot share a watched folder", "Start one task, without --shard.");
  const Request as_given = request;
  request.timeout_seconds.reset();
  request.resume = true;
  const PipelineText text = pipeline_text(request);
  const Pipeline pipeline = load_pipeline(text, request);
  refuse_fixed_address(pipeline);
  request.pipeline_contents = text.text;
  std::optional<WatchedFolder> watched;
  if (watches) {
    watched.emplace(options.watched, as_given, pipeline, observer, stop_request);
  } else {
    refuse_scan_as_out_dir(request.out_dir, options.scans.front());
  }
  std::vector<ScanRow> rows = take_share(options, choice, request.out_dir, observer);
  stop_request.defer_signals();
  require_demanded_gpu(request.device, stop_request);
  create_output_folder(request.out_dir);
  sweep_temporary_files(request.out_dir);

  const std::filesystem::path csv = request.out_dir / choice.csv_name;
  if (is_foreign_file(csv, "format_version,scan,"))
    throw Error(csv.string() + " is not the table of an earlier batch",
                "Move it away, or use another OUT_DIR.");
  for (std::size_t index = 0; index < rows.size() && !stop_request.is_made(); ++index)
    run_row(rows, index, request, pipeline, csv, observer, stop_request);
  if (watched) {
    observer.say(fmt::format("Watching {} for scans.", options.watched.string()));
    rows = run_arrivals(*watched, request, pipeline, csv, observer, stop_request);
  }
  observer.say("\n" + rows_as_table(rows));
  write_whole_file(csv, rows_as_csv(rows));
  return {std::move(rows), csv};
}

}  // namespace sinoflow::engine
