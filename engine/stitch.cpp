#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/engine.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/scan_fingerprint.hpp"
#include "engine/volumes/export_pipeline.hpp"
#include "engine/volumes/joint_finder.hpp"
#include "loaders/volumes/stitched_scan.hpp"
#include "runtime/core/hash.hpp"

namespace sinoflow::engine {
namespace {

void require_alike(const NamedVolume& first, const NamedVolume& other) {
  const auto describe = [](const Volume& volume) {
    return fmt::format("{} x {} voxels of {:.4g} {} in '{}'", volume.shape.angles, volume.shape.columns,
                       volume.placement.voxel_size(1), volume.placement.pixel_size ? "um" : "pixels",
                       volume.quantity.unit);
  };
  if (describe(first.volume()) == describe(other.volume())) return;
  throw Error(fmt::format("the slices of {} have {}, but those of {} have {}", first.name,
                          describe(first.volume()), other.name, describe(other.volume())),
              "Reconstruct all with the same 'size', 'pixel_size' and binning.");
}

/// Puts them in the order of their records, if those tell each from the others.
bool sort_as_recorded(std::vector<NamedVolume>& volumes) {
  const auto start = [](const NamedVolume& named) { return recorded_start(named.volume(), 1); };
  const auto has_height = [](const NamedVolume& named) {
    return named.volume().placement.height.has_value();
  };
  std::vector<NamedVolume> sorted = volumes;
  std::ranges::stable_sort(sorted, {}, start);
  const auto are_close = [&](const NamedVolume& one, const NamedVolume& next) {
    return start(next) - start(one) < 0.5 || has_height(one) != has_height(next);
  };
  if (std::ranges::adjacent_find(sorted, are_close) != sorted.end()) return false;
  volumes = std::move(sorted);
  return true;
}

std::string joint_in_words(const NamedVolume& before, const NamedVolume& named, const Joint& joint) {
  std::string text = fmt::format("{} starts at slice {} of {}", named.name, joint.offset, before.name);
  text += joint.correlation ? fmt::format(" (correlation {:.3f})", *joint.correlation) : " (as recorded)";
  if (joint.shift.x != 0 || joint.shift.y != 0)
    text += fmt::format(", moved by x = {} and y = {}", joint.shift.x, joint.shift.y);
  return text +
         fmt::format("; its values are times {:.4g}, plus {:.3g}.", joint.levels.gain, joint.levels.offset);
}

std::vector<loaders::StitchedPart> fit_together(std::vector<NamedVolume> volumes, const Resources& given,
                                                Observer& observer, const StopRequest& stop) {
  for (const NamedVolume& named : volumes) require_alike(volumes.front(), named);
  const bool is_recorded = sort_as_recorded(volumes);
  const auto leased = [&](std::size_t threads) { return JointFinder::leased_bytes(volumes, {threads}); };
  const Resources resources = fit_threads(given, leased);
  MemoryBudget budget(
      leasable_bytes(resources, leased(resources.threads), "joining these volumes", "Or give --bin 2."));
  Workers workers(resources.threads);
  const IoPool pool({resources.threads});
  std::vector<loaders::StitchedPart> parts{{volumes.front().scan}};
  std::vector<std::string> warnings;
  for (std::size_t index = 1; index < volumes.size(); ++index) {
    const Joint joint =
        JointFinder(volumes[index - 1], volumes[index], budget, workers, stop).find(is_recorded, warnings);
    observer.say(joint_in_words(volumes[index - 1], volumes[index], joint));
    const loaders::StitchedPart before = parts.back();
    parts.push_back({volumes[index].scan, before.z + joint.offset, before.y + joint.shift.y,
                     before.x + joint.shift.x, static_cast<float>(before.gain * joint.levels.gain),
                     static_cast<float>(before.gain * joint.levels.offset + before.offset)});
  }
  for (const std::string& warning : warnings) observer.warn(warning);
  const std::ptrdiff_t top = std::ranges::min(parts, {}, &loaders::StitchedPart::z).z;
  for (loaders::StitchedPart& part : parts) part.z -= top;
  return parts;
}

}  // namespace

void stitch(const ExportOptions& options, Request request, Observer& observer, const std::stop_token& stop) {
  if (options.volumes.size() < 2)
    throw Error("it takes two volumes or more to stitch", "Give the volumes first, and then OUT.");
  request.scan = options.volumes.front();
  const Pipeline pipeline = export_pipeline(options);
  std::vector<NamedVolume> volumes;
  PreparedJob job(request, pipeline, [&] {
    for (const std::filesystem::path& path : options.volumes)
      volumes.push_back({path, open_volume(path, pipeline.loader)});
    return volumes.front().scan;
  });
  export_run(request, job, options.output, options.overwrite);  // It refuses an output that is taken.
  Bytes metadata = 0;
  for (const NamedVolume& named : volumes) {
    metadata += named.scan->layout().metadata;
    Request own = request;
    own.scan = named.name;
    job.fingerprint =
        fmt::format("{:016x}", stable_hash(job.fingerprint + named.name + scan_fingerprint(own, {})));
  }
  const StopRequest stop_request{stop, request.owner};
  Resources resources = process_resources(request.max_memory, request.threads, job.opening, metadata);
  resources.library_allowance += metadata;
  job.scan = loaders::stitched(fit_together(std::move(volumes), resources, observer, stop_request));
  if (needs_limits(options)) {
    ExportOptions limited = options;
    limited.limits = find_limits(
        options, 1,
        [&](std::size_t, const Pipeline& measuring) {
          job.pipeline = measuring;
          return job.in(request);
        },
        observer, stop);
    job.pipeline = export_pipeline(limited);
  }
  run_and_publish(
      1, [&](std::size_t) { return export_run(request, job, options.output, options.overwrite); }, observer,
      stop_request);
}

}  // namespace sinoflow::engine
