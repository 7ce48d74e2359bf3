#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/job/job.hpp"
#include "cli/look/inner_runs.hpp"
#include "cli/look/picture_file.hpp"
#include "cli/look/preview_pipeline.hpp"
#include "formats/images/contrast.hpp"
#include "formats/images/png_encoder.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/plan/sweep_rows.hpp"

namespace sinoflow {
namespace {

/// Rows that are read for nothing, rather than read the scan once more for a finder's rows.
constexpr std::size_t rows_worth_bridging = 8;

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

/// Makes one row of a pipeline's output from the few rows of the scan that it depends on.
class Previewer {
 public:
  Previewer(const JobOptions& options, Pipeline pipeline, const Volume& scan, std::size_t row)
      : options_(options), pipeline_(std::move(pipeline)), scan_(scan) {
    const Trace trace = trace_pipeline(pipeline_, scan, false);
    output_ = trace.empty() ? scan : trace.back().output();
    row_ = row * output_.shape.rows / scan.shape.rows;
  }

  const Volume& output() const { return output_; }
  std::size_t rows_read() const { return rows_read_; }
  /// What the reconstruction was given. Null for the default.
  const Value& centre() const { return centre_; }

  Bytes least(const InnerRuns& runs) const {
    Bytes most = 0;
    Pipeline rest = pipeline_;
    while (const std::optional<std::size_t> finder = distant_finder(rest)) {
      const Pipeline search = pipeline_up_to(rest, *finder);
      most = std::max(most, runs.least(search, open(rows_for(search, {}))->layout(), std::nullopt));
      put_in_answers(rest, *finder, {});
    }
    const Range rows = rows_for(rest, wanted());
    return std::max(most, runs.least(rest, open(rows)->layout(), watch(rows, {}).sample));
  }

  void make(const InnerRuns& runs, std::span<float> slice, Journal& journal) {
    const auto run = [&](const Pipeline& pipeline, Range rows, const std::optional<Watch>& watch) {
      InnerRuns::Outcome outcome = runs.run(pipeline, *open(rows), watch);
      for (const std::string& warning : outcome.warnings) journal.warn(warning);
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

 private:
  Range wanted() const { return {row_, row_ + 1}; }
  Watch watch(Range loaded, std::span<float> slice) const {
    return keep_rows({{row_ - loaded.begin, row_ - loaded.begin + 1}}, slice);
  }

  Range rows_for(const Pipeline& pipeline, Range made) const { return rows_to_load(pipeline, scan_, made); }

  std::unique_ptr<Scan> open(Range rows) const {
    return open_excerpt(options_.scan, pipeline_.loader, std::nullopt, scan_, rows);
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

  const JobOptions& options_;
  Pipeline pipeline_;
  Volume scan_;
  Volume output_;
  /// Of the output, which has fewer rows than the scan where a step bins them.
  std::size_t row_ = 0;
  std::size_t rows_read_ = 0;
  Value centre_;
};

std::string centre_in_words(const Value& centre) {
  if (centre.is_number()) return fmt::format("centre {:g}", centre.real());
  return centre.is_null() ? "the middle column as centre" : "its centre from the pipeline's list";
}

}  // namespace

void preview_command(const JobOptions& options, const LookOptions& look) {
  Pipeline pipeline = pipeline_to_preview(options, look.centre);
  std::unique_ptr<Scan> scan = open_scan(options.scan, pipeline.loader, std::nullopt);
  const ScanLayout layout = scan->layout();
  const std::size_t height = layout.volume.shape.rows;
  const std::size_t row = look.row.value_or(height / 2);
  if (row >= height) {
    throw Error(fmt::format("--row is {}, but the scan has rows 0 to {}", row, height - 1),
                "It counts from the start of the loader's 'preview'.");
  }
  const PictureFile file(look.output, options.scan, "preview");
  trim_for_preview(pipeline, layout.volume);
  ConsoleJournal journal("slices");
  for (const std::string& warning : pipeline.warnings) journal.warn(warning);
  for (const std::string& warning : scan->warnings()) journal.warn(warning);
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
      file.folder(), &journal);
  runs.require(previewer.least(runs), "this preview");
  const Buffer slice(runs.held(), "slice", slice_bytes);
  previewer.make(runs, slice.as<float>(), journal);

  const Buffer samples(runs.held(), "picture", sample_bytes);
  const Buffer grey(runs.held(), "picture", image.bytes());
  const Lease encoder = runs.held().lease("picture", encoder_bytes);
  const Image values{slice.data(), DType::f32, image.height, image.width};
  const Contrast contrast = percentile_contrast(values, samples.as<float>());
  stretch_to_grey(values, contrast, grey.as<std::uint8_t>());
  image.pixels = grey.data();
  if (journal.wants_to_stop()) throw Interrupted();
  file.write(image);

  journal.say(fmt::format("Row {} of {}, {}. Read {}.", row, height,
                          previewer.output().is_reconstructed
                              ? "with " + centre_in_words(previewer.centre())
                              : "as a sinogram, since the pipeline reconstructs nothing",
                          counted(std::min(previewer.rows_read(), height), "row")));
  journal.say(fmt::format("{} x {} pixels; black is {:.3g} and white is {:.3g}.", image.width, image.height,
                          contrast.black, contrast.white));
  journal.say_written(file.path());
}

}  // namespace sinoflow
