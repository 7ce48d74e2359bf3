#include "engine/volumes/export_pipeline.hpp"

#include <fmt/format.h>

#include <cmath>

#include "engine/job/job.hpp"
#include "engine/job/made_pipeline.hpp"
#include "engine/look/sampler.hpp"
#include "engine/volumes/grey_scale.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::engine {
namespace {

int bits_of(const ExportOptions& options) { return options.bits.value_or(options.limits ? 16 : 32); }

bool is_volume(const std::filesystem::path& path) try {
  return loaders::holds_volume(path);
} catch (const Error&) {
  return false;
}

}  // namespace

bool needs_limits(const ExportOptions& options) { return bits_of(options) != 32 && !options.limits; }

Pipeline export_pipeline(const ExportOptions& options) {
  const std::string ending =
      lowered((is_address(options.output) ? (options.output / "").parent_path() : options.output)
                  .extension()
                  .native());
  const bool is_hdf5 = ending == ".h5" || ending == ".hdf5" || ending == ".nxs";
  if (is_address(options.output) && ending != ".zarr")
    throw Error("only Zarr is written to an address", "End OUT in .zarr.");
  Value::List steps;
  Value limits;
  if (const auto& given = options.limits) {
    if (bits_of(options) == 32)
      throw Error("--limits has no meaning with --bits 32, which keeps the values as floats",
                  "Give --bits 8 or 16.");
    if (!(given->first < given->second) || !std::isfinite(given->second - given->first))
      throw Error(fmt::format("--limits is {} {}, but the first must be below the second", given->first,
                              given->second));
    limits = Value::List{given->first, given->second};
  }
  if (bits_of(options) != 32) {
    steps.push_back(
        step_of("sinoflow.methods", "rescale", {{"bits", bits_of(options)}, {"limits", limits}}, is_hdf5));
  } else if (is_hdf5) {
    // Only a step's output can be saved.
    steps.push_back(step_of("tomopy.misc.corr", "remove_nan", {}, true));
  }
  if (ending == ".zarr") {
    steps.push_back(step_of("sinoflow.io", "save_to_zarr"));
  } else if (ending == ".tif" || ending == ".tiff") {
    steps.push_back(step_of("sinoflow.io", "save_to_tiff"));
  } else if (ending == ".png" || ending == ".jpg" || ending == ".jpeg" || ending == ".raw" ||
             ending == ".nii" || ending == ".mrc") {
    throw Error(fmt::format("{} names a format that is not written", options.output.string()),
                "End it in .tif, .zarr or .h5, or name a folder for TIFF images.");
  } else if (!is_hdf5) {
    steps.push_back(step_of("httomolib.misc.images", "save_to_images"));
  }
  return after_loader(std::move(steps), {{"binning", options.bin}});
}

std::pair<double, double> find_limits(const ExportOptions& options, std::size_t count,
                                      FunctionRef<Request(std::size_t, const Pipeline&)> request_for,
                                      Observer& observer, const std::stop_token& stop) {
  const Pipeline pipeline = export_pipeline(options);
  const auto rescale =
      std::ranges::find(pipeline.steps, MethodName{"sinoflow.methods", "rescale"}, &Step::name);
  const Pipeline measuring = observing_up_to(pipeline, rescale - pipeline.steps.begin());
  Value limits;
  for (std::size_t index = 0; index < count; ++index) {
    Request request = request_for(index, measuring);
    request.to_memory = true;
    request.resume = false;
    const Job job(request);
    const Sampler sampler(job.resources(std::nullopt), 0, {}, observer, {stop, request.owner});
    limits =
        joint_range(limits, sampler.run(job.pipeline(), job.scan(), {}).side_outputs.back().at("limits"));
  }
  const double low = limits.list()[0].real();
  return {low, std::max(limits.list()[1].real(), std::nextafter(low, HUGE_VAL))};
}

std::shared_ptr<const Scan> open_volume(const std::filesystem::path& path, const Value& loader) {
  const std::string hint =
      "Give a saved reconstruction. 'sinoflow run' makes one of a scan, and 'sinoflow convert' copies a "
      "scan.";
  if (std::error_code ignored; std::filesystem::exists(path / "report.json", ignored))
    throw Error(path.string() + " is a run folder",
                "Name the volume in it, such as volume-sinoflow-reconstruct.h5.");
  if (!loaders::holds_volume(path))
    throw Error(path.string() + " is no volume that sinoflow or HTTomo has saved", hint);
  return loaders::open_scan(path, loader, std::nullopt);
}

HiddenRun export_run(const Request& request, PreparedJob job, const std::filesystem::path& output,
                     bool may_replace) {
  if (is_address(output)) {
    // The work, which is only receipts, lies in the present folder and goes when it is done.
    const std::filesystem::path folder =
        std::filesystem::absolute(fmt::format(".{}.{:08x}.unfinished", output.filename().string(),
                                              static_cast<std::uint32_t>(stable_hash(output.native()))));
    job.pipeline.steps.back().arguments = {{"name", output.string()}, {"overwrite", may_replace}};
    return {request, std::move(job), folder, [](const std::string&) { return std::filesystem::path(); },
            may_replace};
  }
  std::filesystem::path place = (std::filesystem::absolute(output) / "").lexically_normal().parent_path();
  if (!std::filesystem::is_directory(place.parent_path()))
    throw Error(fmt::format("the folder of {} does not exist", output.string()), "Make it first.");
  const bool is_whole_file = std::filesystem::is_regular_file(place) && !std::filesystem::is_empty(place);
  if (may_replace && (is_whole_file || zarr::is_store(place)) && !is_volume(place))
    throw Error(output.string() + " is no saved volume, and --overwrite replaces nothing else",
                "Choose another name.");
  return {request, std::move(job),
          place.parent_path() / fmt::format(".{}.unfinished", place.filename().string()),
          [&](const std::string&) { return place; }, may_replace};
}

void run_and_publish(std::size_t count, FunctionRef<HiddenRun(std::size_t)> make, Observer& observer,
                     const StopRequest& stop) {
  std::vector<HiddenRun> runs;
  WithoutLog quiet(observer);
  Communicator alone;
  try {
    for (std::size_t index = 0; index < count; ++index) {
      if (const Outcome outcome = runs.emplace_back(make(index)).run(alone, quiet, stop.token); outcome.fault)
        throw_as_error(*outcome.fault);
    }
  } catch (const Interrupted&) {
    observer.say("Stopped. To go on, give the same command with --resume.");
    throw;
  } catch (const Error&) {
    for (const HiddenRun& run : runs) run.abandon();
    throw;
  }
  for (const HiddenRun& run : runs) run.publish();
}

}  // namespace sinoflow::engine
