#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "engine/job/job.hpp"
#include "engine/job/opening.hpp"
#include "engine/look/picture_file.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "engine/look/previewer.hpp"
#include "formats/images/contrast.hpp"
#include "formats/images/png_encoder.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

Pipeline pipeline_to_preview(JobOptions options, const std::optional<double>& centre) {
  const PipelineText text = pipeline_text(options);
  Pipeline pipeline = written_pipeline(text, options);
  if (centre) {
    const Step* const reconstruction = reconstruction_of(pipeline);
    if (reconstruction == nullptr)
      throw Error("--centre has no meaning: the pipeline reconstructs nothing", "Leave it out.");
    options.overrides.emplace_back(fmt::format("{}.center={}", reconstruction->id, Value(*centre).to_yaml()));
    pipeline = written_pipeline(text, options);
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

std::string centre_in_words(const Value& centre) {
  if (centre.is_number()) return fmt::format("centre {:g}", centre.real());
  return centre.is_null() ? "the middle column as centre" : "its centre from the pipeline's list";
}

}  // namespace

void preview_command(const JobOptions& options, const LookOptions& look) {
  Pipeline pipeline = pipeline_to_preview(options, look.centre);
  std::unique_ptr<Scan> scan;
  open_within(options.max_memory, 0, options.scan,
              [&] { scan = open_scan(options.scan, pipeline.loader, std::nullopt); });
  const ScanLayout layout = scan->layout();
  const std::size_t height = layout.volume.shape.rows;
  const std::size_t row = look.row.value_or(height / 2);
  if (row >= height) {
    throw Error(fmt::format("--row is {}, but the scan has rows 0 to {}", row, height - 1),
                "It counts from the start of the loader's 'preview'.");
  }
  const PictureFile file(look.output, options.scan, "preview");
  trim_for_preview(pipeline, layout.volume);
  ConsoleObserver observer("slices");
  for (const std::string& warning : pipeline.warnings) observer.warn(warning);
  for (const std::string& warning : scan->warnings()) observer.warn(warning);
  scan.reset();

  Previewer previewer(options, std::move(pipeline), layout.volume, row);
  const Shape shape = previewer.output().shape;
  Image image{.height = shape.angles, .width = shape.columns};
  const Bytes slice_bytes = image.bytes() * sizeof(float);
  const Bytes sample_bytes = most_contrast_samples * sizeof(float);
  const Bytes encoder_bytes = png_cost(image).memory;
  InnerRuns runs(
      options, layout,
      Buffer::cost(slice_bytes) + Buffer::cost(sample_bytes) + Buffer::cost(image.bytes()) + encoder_bytes,
      file.folder(), &observer);
  runs.require(previewer.least(runs), "this preview");
  const Buffer slice(runs.held(), "slice", slice_bytes);
  previewer.make(runs, slice.as<float>(), observer);

  const Buffer samples(runs.held(), "picture", sample_bytes);
  const Buffer grey(runs.held(), "picture", image.bytes());
  const Lease encoder = runs.held().lease("picture", encoder_bytes);
  const Image values{slice.data(), DType::f32, image.height, image.width};
  const Contrast contrast = percentile_contrast(values, samples.as<float>());
  stretch_to_grey(values, contrast, grey.as<std::uint8_t>());
  image.pixels = grey.data();
  if (observer.wants_to_stop()) throw Interrupted();
  file.write(image);

  observer.say(fmt::format("Row {} of {}, {}. Read {}.", row, height,
                           previewer.output().is_reconstructed
                               ? "with " + centre_in_words(previewer.centre())
                               : "as a sinogram, since the pipeline reconstructs nothing",
                           counted(std::min(previewer.rows_read(), height), "row")));
  observer.say(fmt::format("{} x {} pixels; black is {:.3g} and white is {:.3g}.", image.width, image.height,
                           contrast.black, contrast.white));
  observer.say_written(file.path());
}

}  // namespace sinoflow
