#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/picture_file.hpp"
#include "engine/look/pipeline_survey.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "engine/look/row_maker.hpp"
#include "engine/sweep/sweep.hpp"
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
  if (const Sweep* const sweep = sweep_of(pipeline)) {
    const Step& swept =
        *std::ranges::find_if(pipeline.steps, [](const Step& step) { return is_swept(step); });
    throw Error(
        fmt::format("{}a preview is one slice, but '{}' is swept", swept.where.prefix(), sweep->parameter),
        fmt::format("Choose a value, as in --set {}.{}={}, or see them all with 'sinoflow run'.", swept.id,
                    sweep->parameter, sweep->values.front().to_yaml()));
  }
  return pipeline;
}

/// Returns what it needs beside the program. Where the budget has less, it does nothing.
Bytes survey_for_preview(Pipeline& pipeline, const Scan& scan, const Resources& resources,
                         const std::filesystem::path& scratch_folder, Observer& observer,
                         const StopRequest& stop, RunObserver& reporter) {
  const std::optional<PipelineSurvey> survey = PipelineSurvey::of(pipeline, scan);
  if (!survey) return 0;
  Surveyor surveyor(scan, survey->input(), resources, scratch_folder, observer, stop);
  const Bytes least = survey->least_leased(surveyor);
  if (resources.max_memory && *resources.max_memory < resources.library_allowance + least) return least;
  const Finding finding = survey->find(surveyor);
  if (finding.lacks_axis())
    throw Error(finding.refusal.value().what(),
                "'sinoflow centre' draws trial slices. Give the axis with " + survey->way_out() + ".");
  finding.pass_on(reporter);
  survey->apply(finding.answer, pipeline);
  return least;
}

}  // namespace

PreviewResult preview(const Request& request, const LookOptions& look, Observer& observer,
                      const std::stop_token& stop) {
  Pipeline pipeline = pipeline_to_preview(request, look.centre);
  std::shared_ptr<const Scan> scan;
  open_within(request.max_memory, request.owner, 0, request.scan,
              [&] { scan = open_requested_scan(request, pipeline.loader); });
  const ScanLayout layout = scan->layout();
  const std::size_t height = layout.volume.binning.detector_rows(layout.volume.shape.rows);
  const std::size_t row = look.row.value_or(height / 2);
  if (row >= height) {
    throw Error(fmt::format("--row is {}, but the scan has rows 0 to {}", row, height - 1),
                "It counts from the start of the loader's 'preview'.");
  }
  const PictureFile file(look.output, request.scan_name(), "preview");
  const StopRequest stop_request{stop, request.owner};
  stop_request.defer_signals();
  RunReporter reporter(observer, stop_request);
  for (const std::string& warning : scan->warnings()) reporter.warn(warning);
  const Resources resources = resources_for_look(request, layout, file.folder());
  const Bytes for_survey =
      survey_for_preview(pipeline, *scan, resources, file.folder(), observer, stop_request, reporter);
  scan.reset();
  trim_for_preview(pipeline, layout.volume);
  for (const std::string& warning : pipeline.warnings) reporter.warn(warning);

  RowMaker previewer(request, std::move(pipeline), layout.volume);
  const Shape shape = previewer.output().shape;
  // A step may bin the rows.
  const std::size_t output_row = row * shape.rows / height;
  const Bytes slice_bytes = shape.angles * shape.columns * sizeof(float);
  Sampler sampler(resources,
                  Buffer::cost(slice_bytes) + PictureFile::stretching_bytes(shape.angles, shape.columns),
                  file.folder(), observer, stop_request);
  leasable_bytes(resources,
                 std::max(for_survey, previewer.least(sampler, {output_row, output_row + 1}) -
                                          resources.library_allowance),
                 "this preview", advice_to_crop);
  const Buffer slice(sampler.held(), "slice", slice_bytes);
  previewer.make(sampler, output_row,
                 Block::dense(slice.data(), {shape.with_slices(Pattern::sinogram, 1)}, Pattern::sinogram),
                 reporter);

  if (reporter.wants_to_stop()) throw Interrupted();
  const Contrast contrast =
      file.write_stretched({slice.data(), DType::f32, shape.angles, shape.columns}, sampler.held());
  return {.picture = file.path(),
          .row = row,
          .rows = height,
          .rows_read = std::min(previewer.rows_read() * layout.volume.binning.factor, height),
          .output = previewer.output(),
          .centre = previewer.centre(),
          .contrast = contrast};
}

}  // namespace sinoflow::engine
