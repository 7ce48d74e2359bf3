// What a user can ask for. Each call throws Error for what it refuses, and Interrupted once it was told to
// stop. Calls share nothing, so several threads may make them at once.

#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/batch/scan_row.hpp"
#include "engine/job/job.hpp"
#include "engine/job/memory_run.hpp"
#include "engine/job/observer.hpp"
#include "engine/look/axis_finding.hpp"
#include "engine/look/opened_scan.hpp"
#include "engine/look/saved_volume.hpp"
#include "engine/run/rank_results.hpp"
#include "formats/images/contrast.hpp"

namespace sinoflow::engine {

struct PlanOptions {
  std::size_t ranks = 1;
  /// Plan for fewer where some would have no work, as in a sweep.
  bool drops_idle_ranks = false;
};

struct PlannedJob {
  std::unique_ptr<const Job> job;
  DeviceChoice device;
  Plan plan;
};

/// Writes nothing. It reads pixels only for the survey that one of our finders asks for.
PlannedJob plan(const Request& request, const PlanOptions& options = {}, const std::stop_token& stop = {});

/// Looks for mistakes in the pipeline, and against the scan if there is one. Returns the warnings.
std::vector<std::string> check(const Request& request);

/// The peak of all `processes` together, in a run that spills nothing.
Bytes peak_without_spilling(const Request& request, std::size_t processes,
                            Observer& observer = silent_observer());

struct RunResult {
  /// One of these two is empty, as `Request::to_memory` says.
  std::filesystem::path folder;
  std::vector<HeldVolume> volumes;
  /// In the folder: the last saved result that holds slices, for `SavedVolume`.
  std::optional<std::string> volume_file;
  /// Of a series: the run folder of each volume. Each has `volume_file`, and the rest is that of the last.
  std::vector<std::filesystem::path> parts;
  /// By the step's id, and then by their published names.
  Value side_outputs;
  std::vector<std::string> warnings;
};

/// A run that is stopped keeps in its folder what a resume can use.
RunResult run(const Request& request, Observer& observer = silent_observer(),
              const std::stop_token& stop = {});

/// The same into a folder, on all ranks of `communicator`. They end alike, and nothing is thrown.
Outcome run_on_ranks(const Request& request, Communicator& communicator, Observer& observer,
                     const std::stop_token& stop);

/// As a slice in Python: a negative end counts from the last row.
struct RowSelection {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
};

/// What the pipeline has made of the slices before it rescales and exports them. Some `rows` come as floats,
/// and only what they depend on is read.
HeldVolume reconstruct(Request request, const std::optional<RowSelection>& rows,
                       Observer& observer = silent_observer(), const std::stop_token& stop = {});

/// Runs one method on the arrays of a request that has no pipeline, which may lack their angles. The result
/// is in memory, unless the method is an exporter. Its side outputs are the method's own.
RunResult apply(Request request, const MethodName& name, const Value& parameters,
                Observer& observer = silent_observer(), const std::stop_token& stop = {});

struct BatchResult {
  std::vector<ScanRow> rows;
  /// The CSV file that has them.
  std::filesystem::path table;
};

/// Resumes or runs each scan in turn. A scan that fails or is stopped says so in its row, and throws nothing.
BatchResult batch(const BatchOptions& options, Request request, Observer& observer = silent_observer(),
                  const std::stop_token& stop = {});

struct PreviewResult {
  std::filesystem::path picture;
  /// Of the scan.
  std::size_t row = 0;
  std::size_t rows = 0;
  std::size_t rows_read = 0;
  /// The pipeline's, of which the picture shows one row.
  Volume output;
  /// What the reconstruction was given. Null for the default.
  Value centre;
  Contrast contrast;
};

/// Writes one slice as a PNG.
PreviewResult preview(const Request& request, const LookOptions& look, Observer& observer = silent_observer(),
                      const std::stop_token& stop = {});

/// Finds the rotation axis, and draws slices about it. The warnings are in the result.
AxisFinding centre(const Request& request, const LookOptions& look, Observer& observer = silent_observer(),
                   const std::stop_token& stop = {});

/// What `inspect --json` prints.
Value inspect(const std::filesystem::path& scan);

/// As YAML, to paste into a pipeline.
std::string loader_step(const Value::Map& parameters);

/// Writes saved volumes again, on one grey scale, and returns what it has written. Of `request`, only the
/// limits, the device and `resume` count.
std::vector<std::filesystem::path> export_volumes(const ExportOptions& options, const Request& request,
                                                  Observer& observer = silent_observer(),
                                                  const std::stop_token& stop = {});

/// Joins a vertical series into one volume. The same holds for `request`.
void stitch(const ExportOptions& options, Request request, Observer& observer = silent_observer(),
            const std::stop_token& stop = {});

void convert(const ConvertOptions& options, Observer& observer = silent_observer(),
             const std::stop_token& stop = {});

void reduce_moments(const MomentsOptions& options, Observer& observer = silent_observer(),
                    const std::stop_token& stop = {});

}  // namespace sinoflow::engine
