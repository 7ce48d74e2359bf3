#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/picture_file.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "engine/look/previewer.hpp"
#include "formats/images/contrast.hpp"
#include "formats/images/png_encoder.hpp"

namespace sinoflow::engine {
namespace {

Pipeline pipeline_to_preview(Request request, const std::optional<double>& centre) {
  const PipelineText text = pipeline_text(request);
  Pipeline pipeline = written_pipeline(text, request);
  if (centre) {
    const Step* const reconstruction = reconstruction_of(pipeline);
    if (reconstruction == nullptr)
      throw Error("--centre has no meaning: the pipeline reconstructs nothing", "Leave it out.");
    request.overrides.emplace_back(fmt::format("{}.center={}", reconstruction->id, Value(*centre).to_yaml()));
    pipeline = written_pipeline(text, request);
  }
  if (pipeline.sweep) {
    const Step& swept = *std::ranges::find_if(pipeline.steps, &Step::is_swept);
    throw Error(fmt::format("{}a preview is one slice, but '{}' is swept", swept.where.prefix(),
                            pipeline.sweep->parameter),
                fmt::format("Choose a value, as in --set {}.{}={}, or see them all with 'sinoflow run'.",
                            swept.id, pipeline.sweep->parameter, pipeline.sweep->values.front().to_yaml()));
  }
  return pipeline;
}

}  // namespace

PreviewResult preview(const Request& request, const LookOptions& look, Observer& observer,
                      const std::stop_token& stop) {
  Pipeline pipeline = pipeline_to_preview(request, look.centre);
  std::shared_ptr<const Scan> scan;
  open_within(request.max_memory, request.owner, 0, request.scan,
              [&] { scan = open_requested_scan(request, pipeline.loader); });
  const ScanLayout layout = scan->layout();
  const std::size_t height = layout.volume.shape.rows;
  const std::size_t row = look.row.value_or(height / 2);
  if (row >= height) {
    throw Error(fmt::format("--row is {}, but the scan has rows 0 to {}", row, height - 1),
                "It counts from the start of the loader's 'preview'.");
  }
  const PictureFile file(look.output, request.scan_name(), "preview");
  trim_for_preview(pipeline, layout.volume);
  const StopRequest stop_request{stop, request.owner};
  stop_request.defer_signals();
  RunReporter reporter(observer, stop_request);
  for (const std::string& warning : pipeline.warnings) reporter.warn(warning);
  for (const std::string& warning : scan->warnings()) reporter.warn(warning);
  scan.reset();

  Previewer previewer(request, std::move(pipeline), layout.volume, row);
  const Shape shape = previewer.output().shape;
  Image image{.height = shape.angles, .width = shape.columns};
  const Bytes slice_bytes = image.bytes() * sizeof(float);
  const Bytes sample_bytes = most_contrast_samples * sizeof(float);
  const Bytes encoder_bytes = png_cost(image).memory;
  Sampler sampler(
      request, layout,
      Buffer::cost(slice_bytes) + Buffer::cost(sample_bytes) + Buffer::cost(image.bytes()) + encoder_bytes,
      file.folder(), observer, stop);
  sampler.require(previewer.least(sampler), "this preview");
  const Buffer slice(sampler.held(), "slice", slice_bytes);
  previewer.make(sampler, slice.as<float>(), reporter);

  const Buffer samples(sampler.held(), "picture", sample_bytes);
  const Buffer grey(sampler.held(), "picture", image.bytes());
  const Lease encoder = sampler.held().lease("picture", encoder_bytes);
  const Image values{slice.data(), DType::f32, image.height, image.width};
  const Contrast contrast = percentile_contrast(values, samples.as<float>());
  stretch_to_grey(values, contrast, grey.as<std::uint8_t>());
  image.pixels = grey.data();
  if (reporter.wants_to_stop()) throw Interrupted();
  file.write(image);

  return {.picture = file.path(),
          .row = row,
          .rows = height,
          .rows_read = std::min(previewer.rows_read(), height),
          .output = previewer.output(),
          .centre = previewer.centre(),
          .contrast = contrast};
}

}  // namespace sinoflow::engine
