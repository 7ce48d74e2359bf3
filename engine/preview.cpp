#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/rows_to_load.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/picture_file.hpp"
#include "engine/look/pipeline_survey.hpp"
#include "engine/look/preview_pipeline.hpp"
#include "engine/look/sampler.hpp"
#include "engine/sweep/sweep.hpp"
#include "formats/images/contrast.hpp"
#include "formats/images/png_encoder.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/plan/trace.hpp"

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
  const Bytes least = surveyor.least_leased(false);
  if (resources.max_memory && *resources.max_memory < resources.library_allowance + least) return least;
  const Finding finding = survey->find(surveyor);
  if (finding.lacks_axis())
    throw Error(finding.refusal.value().what(),
                "'sinoflow centre' draws trial slices. Give the axis with " + survey->way_out() + ".");
  finding.pass_on(reporter);
  survey->apply(finding.answer, pipeline);
  return least;
}

/// Rows that are read for nothing, rather than read the scan once more for a finder's rows.
constexpr std::size_t rows_worth_bridging = 8;

/// Makes one row of a pipeline's output from the few rows of the scan that it depends on.
class Previewer {
 public:
  Previewer(const Request& request, Pipeline pipeline, const Volume& scan, std::size_t row)
      : request_(request), pipeline_(std::move(pipeline)), scan_(scan) {
    const Trace trace = trace_pipeline(pipeline_, scan, false);
    output_ = trace.empty() ? scan : trace.back().output();
    row_ = row * output_.shape.rows / scan.shape.rows;
  }

  const Volume& output() const { return output_; }

  /// The smallest budget for `make`.
  Bytes least(const Sampler& sampler) const {
    Bytes most = 0;
    Pipeline rest = pipeline_;
    while (const std::optional<std::size_t> finder = distant_finder(rest)) {
      const Pipeline search = pipeline_up_to(rest, *finder);
      most = std::max(most, sampler.least(search, open(rows_for(search, {}))->layout(), std::nullopt));
      put_in_answers(rest, *finder, {});
    }
    const Range rows = rows_for(rest, wanted());
    return std::max(most, sampler.least(rest, open(rows)->layout(), watch(rows, {}).sample));
  }

  void make(const Sampler& sampler, std::span<float> slice, RunObserver& observer) {
    const auto run = [&](const Pipeline& pipeline, Range rows, const std::optional<Watch>& watch) {
      Sampler::Outcome outcome = sampler.run(pipeline, *open(rows), watch);
      for (const std::string& warning : outcome.warnings) observer.warn(warning);
      rows_read_ += rows.size();
      return outcome.side_outputs;
    };
    Pipeline rest = pipeline_;
    while (const std::optional<std::size_t> finder = distant_finder(rest)) {
      const Pipeline search = pipeline_up_to(rest, *finder);
      put_in_answers(rest, *finder, run(search, rows_for(search, {}), std::nullopt).back());
    }
    const Range rows = rows_for(rest, wanted());
    const SideOutputs found = run(rest, rows, watch(rows, slice));
    const Step* const reconstruction = reconstruction_of(rest);
    if (const Argument* given =
            reconstruction != nullptr ? find_argument(*reconstruction, "center") : nullptr)
      centre_ = given->link ? found.at(given->link->step).at(given->link->side_output) : given->value;
  }

  std::size_t rows_read() const { return rows_read_; }
  /// What the reconstruction was given. Null for the default.
  const Value& centre() const { return centre_; }

 private:
  Range wanted() const { return {row_, row_ + 1}; }

  Watch watch(Range loaded, std::span<float> slice) const {
    return keep_rows({{row_ - loaded.begin, row_ - loaded.begin + 1}}, slice);
  }

  /// The rows of the scan to load for those of the output.
  Range rows_for(const Pipeline& pipeline, Range output) const {
    return can_open_rows(request_) ? rows_to_load(trace_pipeline(pipeline, scan_, false), scan_, output)
                                   : Range{0, scan_.shape.rows};
  }

  std::shared_ptr<const Scan> open(Range rows) const {
    return open_requested_rows(request_, pipeline_.loader, scan_, rows);
  }

  /// The first observer, if the observers look so far from the row that they are better run by themselves.
  std::optional<std::size_t> distant_finder(const Pipeline& pipeline) const {
    const Trace trace = trace_pipeline(pipeline, scan_, false);
    std::optional<std::size_t> first;
    Pipeline bare = pipeline;
    for (std::size_t index = trace.size(); index-- > 0;) {
      if (!trace[index].gives_answer()) continue;
      put_in_answers(bare, index, {});
      first = index;
    }
    const std::size_t bridged = rows_for(pipeline, wanted()).size() - rows_for(bare, wanted()).size();
    return bridged > rows_worth_bridging ? first : std::nullopt;
  }

  const Request& request_;
  Pipeline pipeline_;
  Volume scan_;
  Volume output_;
  /// Of the output, which has fewer rows than the scan where a step bins them.
  std::size_t row_ = 0;
  std::size_t rows_read_ = 0;
  Value centre_;
};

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

  Previewer previewer(request, std::move(pipeline), layout.volume, row);
  const Shape shape = previewer.output().shape;
  Image image{.height = shape.angles, .width = shape.columns};
  const Bytes slice_bytes = image.bytes() * sizeof(float);
  const Bytes sample_bytes = most_contrast_samples * sizeof(float);
  const Bytes encoder_bytes = png_cost(image).memory;
  Sampler sampler(
      resources,
      Buffer::cost(slice_bytes) + Buffer::cost(sample_bytes) + Buffer::cost(image.bytes()) + encoder_bytes,
      file.folder(), observer, stop_request);
  leasable_bytes(resources, std::max(for_survey, previewer.least(sampler) - resources.library_allowance),
                 "this preview", advice_to_crop);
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
