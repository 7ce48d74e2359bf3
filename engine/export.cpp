#include <fmt/format.h>

#include <cmath>

#include "engine/engine.hpp"
#include "engine/run/run_folder.hpp"
#include "engine/volumes/export_pipeline.hpp"

namespace sinoflow::engine {
namespace {

/// Several volumes are numbered in the order given: beside a file's name, and within a folder.
std::filesystem::path output_of(const ExportOptions& options, bool is_folder, std::size_t index) {
  const std::size_t count = options.volumes.size();
  const std::filesystem::path& output = options.output;
  if (count == 1) return output;
  const std::string number = fmt::format("{:0{}}", index, std::to_string(count - 1).size());
  return is_folder
             ? output / number
             : output.parent_path() / (output.stem().string() + "_" + number + output.extension().string());
}

class VolumeExport {
 public:
  VolumeExport(const ExportOptions& options, const Request& request)
      : options_(options), request_(request), pipeline_(export_pipeline(options)) {
    is_folder_ = pipeline_.steps.back().name.method == "save_to_images";
    for (std::size_t index = 0; index < options.volumes.size(); ++index)
      outputs_.push_back(output_of(options, is_folder_, index));
  }

  const std::vector<std::filesystem::path>& outputs() const { return outputs_; }
  std::optional<std::filesystem::path> next_output() const {
    return outputs_.size() == 1 ? std::nullopt
                                : std::optional(output_of(options_, is_folder_, outputs_.size()));
  }

  /// So that a fault in the last volume, or in its output, is not found after the work on the others.
  void check() {
    std::string first_unit;
    for (std::size_t index = 0; index < outputs_.size(); ++index) {
      PreparedJob job = open(index, pipeline_);
      const std::string unit = job.scan->layout().volume.quantity.unit;
      if (index == 0) first_unit = unit;
      if (unit != first_unit && options_.bits.value_or(32) != 32) {
        throw Error(
            fmt::format("{} is in '{}', but {} in '{}', so they cannot share a grey scale",
                        options_.volumes[0].string(), first_unit, options_.volumes[index].string(), unit),
            "Export them apart, or reconstruct all with a pixel size.");
      }
      if (is_folder_ && outputs_.size() > 1 && index == 0) create_output_folder(options_.output);
      export_run(request_, std::move(job), outputs_[index], options_.overwrite);
    }
  }

  void share_limits(Observer& observer, const std::stop_token& stop) {
    options_.limits = find_limits(
        options_, outputs_.size(),
        [&](std::size_t index, const Pipeline& measuring) {
          return open(index, measuring).in(request_for(index));
        },
        observer, stop);
    pipeline_ = export_pipeline(options_);
  }

  HiddenRun run_of(std::size_t index) {
    return export_run(request_for(index), open(index, pipeline_), outputs_[index], options_.overwrite);
  }

 private:
  Request request_for(std::size_t index) const {
    Request request = request_;
    request.scan = options_.volumes[index];
    return request;
  }

  PreparedJob open(std::size_t index, const Pipeline& pipeline) {
    PreparedJob job(request_for(index), pipeline,
                    [&] { return open_volume(options_.volumes[index], pipeline.loader); });
    job.resident = first_resident_.value_or(job.resident);
    first_resident_ = job.resident;
    return job;
  }

  ExportOptions options_;
  const Request& request_;
  Pipeline pipeline_;
  bool is_folder_ = false;
  std::vector<std::filesystem::path> outputs_;
  std::optional<Bytes> first_resident_;
};

}  // namespace

std::vector<std::filesystem::path> export_volumes(const ExportOptions& options, const Request& request,
                                                  Observer& observer, const std::stop_token& stop) {
  if (options.volumes.empty())
    throw Error("there is no volume to export", "Give the volumes first, and then OUT.");
  VolumeExport work(options, request);
  if (options.volumes.size() > 1 || needs_limits(options)) work.check();
  if (needs_limits(options)) work.share_limits(observer, stop);
  run_and_publish(options.volumes.size(), [&](std::size_t index) { return work.run_of(index); }, observer,
                  {stop, request.owner});
  if (const std::optional<std::filesystem::path> stale = work.next_output();
      stale && std::filesystem::exists(*stale))
    observer.warn(stale->string() + " is left from an earlier export of more volumes");
  return work.outputs();
}

}  // namespace sinoflow::engine
