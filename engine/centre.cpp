#include <fmt/format.h>

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/process_resources.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/surveyor.hpp"
#include "methods/reconstruct/full_turn.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::engine {
namespace {

Value loader_for_centre(const Request& request) {
  const Pipeline pipeline = written_pipeline(pipeline_text(request), request);
  for (const Override& change : request.overrides) {
    const auto is_meant = [&](const Step& step) {
      return step.id == change.step || step.name.method == change.step;
    };
    if (std::ranges::any_of(pipeline.steps, is_meant))
      throw Error(change.origin + ": centre uses only the pipeline's loader", "Leave it out.");
  }
  return pipeline.loader;
}

void count_detector_pixels(methods::Survey& survey, const Binning& binning) {
  survey.scan.rows = binning.detector_rows(survey.scan.rows);
  survey.scan.columns = binning.detector_columns(survey.scan.columns);
  survey.sample = {survey.sample.begin * binning.factor, survey.sample.end * binning.factor};
  survey.line.centre = binning.detector_column(survey.line.centre);
  survey.line.uncertainty = binning.detector_length(survey.line.uncertainty);
  for (methods::RowAxis& axis : survey.rows) {
    axis.row = binning.detector_row(axis.row);
    axis.column.value = binning.detector_column(axis.column.value);
  }
}

}  // namespace

AxisFinding centre(const Request& request, const LookOptions& look, Observer& observer,
                   const std::stop_token& stop) {
  const Value loader = loader_for_centre(request);
  std::shared_ptr<const Scan> scan;
  open_within(request.max_memory, request.owner, 0, request.scan,
              [&] { scan = open_requested_scan(request, loader); });
  std::optional<PictureFile> file;
  if (look.draws_sheet) file.emplace(look.output, request.scan_name(), "centre");
  const std::filesystem::path scratch_folder = file ? file->folder() : "";
  const StopRequest stop_request{stop, request.owner};
  stop_request.defer_signals();
  const Volume& volume = scan->layout().volume;
  if (volume.shape.columns < methods::least_survey_columns) {
    throw Error(fmt::format("the axis cannot be found in {} columns", volume.shape.columns),
                fmt::format("It takes at least {}.", methods::least_survey_columns));
  }
  const Resources resources = resources_for_look(request, scan->layout(), scratch_folder);
  Surveyor surveyor(*scan, SurveyInput::of_raw_scan(*scan, true, true), resources, scratch_folder, observer,
                    stop_request);
  leasable_bytes(resources, surveyor.least_leased(true), "finding this centre", advice_to_crop);

  AxisFinding finding{
      .survey = surveyor.survey({.are_attenuations = volume.appearance == Appearance::counts}),
      .warnings = scan->warnings()};
  if (file) {
    const Surveyor::Sheet sheet = surveyor.draw_sheet(finding.survey, *file);
    finding.sheet = file->path();
    finding.sheet_row = sheet.row;
    finding.sheet_centres = sheet.centres;
  }
  if (finding.survey.line.is_found())
    finding.size =
        methods::size_for_offset_axis(volume.angles, volume.shape.columns, finding.survey.line.centre);
  count_detector_pixels(finding.survey, volume.binning);
  for (const std::string& warning : surveyor.warnings()) add_once(finding.warnings, warning);
  return finding;
}

}  // namespace sinoflow::engine
