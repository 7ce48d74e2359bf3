#pragma once

#include "engine/job/observer.hpp"
#include "engine/volumes/hidden_run.hpp"

// What `export` and `stitch` have in common.

namespace sinoflow::engine {

/// From a volume to the format that the options' output names. Refuses options that contradict each other.
Pipeline export_pipeline(const ExportOptions& options);

/// Whether the options ask for integers, and leave their limits to be found.
bool needs_limits(const ExportOptions& options);

/// The range that holds the percentiles of each of `count` volumes. A pass of its own spares the export a
/// store.
std::pair<double, double> find_limits(const ExportOptions& options, std::size_t count,
                                      FunctionRef<Request(std::size_t, const Pipeline&)> request_for,
                                      Observer& observer, const std::stop_token& stop);

/// Refuses a scan.
std::shared_ptr<const Scan> open_volume(const std::filesystem::path& path, const Value& loader);

/// A run that writes `output`.
HiddenRun export_run(const Request& request, PreparedJob job, const std::filesystem::path& output,
                     bool may_replace);

/// Makes the runs one after another, and then gives all their results their names.
void run_and_publish(std::size_t count, FunctionRef<HiddenRun(std::size_t)> make, Observer& observer,
                     const StopRequest& stop);

}  // namespace sinoflow::engine
