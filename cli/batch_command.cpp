#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "cli/batch/child_process.hpp"
#include "cli/batch/scan_run.hpp"
#include "cli/batch/shard.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "engine/job/job.hpp"
#include "engine/run/run_folder.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/storage/temporary_file.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/images/tiff_scan.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

/// Not in this process, whose children could not use CUDA once it had.
void require_demanded_gpu(const DeviceOptions& device) {
  if (device.kind != DeviceOptions::Kind::cuda) return;
  const std::optional<Fault> fault = in_child_process([&] {
    Communicator alone;
    const DeviceChoice choice(device, std::numeric_limits<Bytes>::max(), alone, {});
  });
  if (pending_signal() != 0) throw Interrupted();
  if (fault) throw Error(fault->signal == 0 ? fault->message : "--device cuda: starting CUDA has crashed");
}

std::vector<ScanRow> take_share(const BatchOptions& batch, const ShardChoice& choice,
                                const std::filesystem::path& out_dir, Console& console) {
  const std::vector<ListedScan> scans = list_scans(batch.scans, out_dir);
  std::vector<ScanRow> rows;
  // In turn, so that scans which grow along the list are shared evenly.
  for (std::size_t index = choice.shard.index; index < scans.size(); index += choice.shard.count)
    rows.push_back({.scan = scans[index]});
  if (const std::size_t repeats = batch.scans.size() - scans.size(); repeats > 0)
    console.show(stdout, fmt::format("Leaving out {} of scans in the list.", counted(repeats, "repeat")));
  if (choice.shard.count > 1) {
    console.show(stdout, fmt::format("Shard {}/{} has {} of {}.", choice.shard.index, choice.shard.count,
                                     rows.size(), counted(scans.size(), "scan")));
  }
  if (choice.is_from_array) {
    console.show(stdout,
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

void run_in_turn(std::vector<ScanRow>& rows, const JobOptions& options, const Pipeline& pipeline,
                 const std::filesystem::path& csv, Console& console) {
  for (std::size_t index = 0; index < rows.size() && pending_signal() == 0; ++index) {
    ScanRow& row = rows[index];
    row.status = ScanStatus::running;
    try {
      write_whole_file(csv, rows_as_csv(rows));
    } catch (const Error& error) {
      if (index == 0) throw;
      // A disk that one scan has filled may have room again by the end.
      console.show(stderr, "warning: " + error.cause());
    }
    console.show(stdout, fmt::format("{}[{}/{}] {}", index == 0 ? "" : "\n", index + 1, rows.size(),
                                     printable(row.scan.path)));
    try {
      row = run_listed_scan(row.scan, options, pipeline);
    } catch (const Error& error) {
      row = {.scan = row.scan, .status = ScanStatus::failed, .error = error.what()};
    }
    if (!row.error.empty()) console.show(stderr, "error: " + row.error);
  }
}

}  // namespace

void batch_command(const BatchOptions& batch, JobOptions options) {
  const ShardChoice choice = choose_shard(batch, options.max_memory);
  const PipelineText text = pipeline_text(options);
  const Pipeline pipeline = load_pipeline(text, options);
  options.pipeline_contents = text.text;
  refuse_scan_as_out_dir(options.out_dir, batch.scans.front());
  Console console;
  std::vector<ScanRow> rows = take_share(batch, choice, options.out_dir, console);
  defer_signals();
  require_demanded_gpu(options.device);
  create_output_folder(options.out_dir);
  sweep_temporary_files(options.out_dir);

  const std::filesystem::path csv = options.out_dir / choice.csv_name;
  if (is_foreign_file(csv, "format_version,scan,"))
    throw Error(csv.string() + " is not the table of an earlier batch",
                "Move it away, or use another OUT_DIR.");
  run_in_turn(rows, options, pipeline, csv, console);
  console.show(stdout, "\n" + rows_as_table(rows));
  write_whole_file(csv, rows_as_csv(rows));
  console.show(stdout, "This table is also in " + csv.string());

  const auto unfinished = std::ranges::count_if(rows, [](const ScanRow& row) {
    return row.status != ScanStatus::completed && row.status != ScanStatus::skipped;
  });
  if (unfinished == 0) return;
  const std::string cause = fmt::format("{} of {} did not finish", unfinished, counted(rows.size(), "scan"));
  const std::string hint = "The same command tries those again, and skips the rest.";
  if (pending_signal() == 0) throw Error(cause, hint);
  console.show(stderr, fmt::format("Stopped by a signal: {}. {}", cause, hint));
  throw Interrupted();
}

}  // namespace sinoflow
