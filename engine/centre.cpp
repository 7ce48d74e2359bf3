#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "engine/engine.hpp"
#include "engine/job/observer.hpp"
#include "engine/job/opening.hpp"
#include "engine/job/request.hpp"
#include "engine/job/scan_opening.hpp"
#include "engine/look/axis_finding.hpp"
#include "engine/look/contact_sheet.hpp"
#include "engine/look/picture_file.hpp"
#include "engine/look/sample_survey.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/memory/memory_scan.hpp"
#include "methods/centre/opposite_views.hpp"
#include "runtime/core/scan.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/read.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::size_t measured_rows = 5;
constexpr std::size_t least_centre_columns = 16;
/// Fine next to the centre, and at the ends wrong enough for any eye.
constexpr std::array<double, ContactSheet::tiles> sheet_offsets{-8, -4, -2, -1, 0, 1, 2, 4, 8};

Value step_of(const std::string& module, const std::string& method, const Value::Map& parameters) {
  return Value::Map{
      {"method", method}, {"module_path", module}, {"parameters", parameters}, {"save_result", false}};
}

Pipeline after_loader(Value::List steps) {
  steps.insert(steps.begin(), step_of(loader_name().module, loader_name().method, {}));
  return build_pipeline(steps, Registry::global());
}

Value flat_field_step() { return step_of("sinoflow.methods", "flat_field", {{"references", "median"}}); }

Pipeline survey_pipeline() { return after_loader({flat_field_step()}); }

Pipeline sinogram_pipeline() {
  return after_loader({flat_field_step(), step_of("httomolibgpu.misc.corr", "remove_outlier",
                                                  {{"kernel_size", 3}, {"dif", 0.2}})});
}

Pipeline vo_pipeline() {
  return after_loader({step_of("httomolibgpu.recon.rotation", "find_center_vo", {{"step", 0.25}})});
}

Pipeline tile_pipeline(double centre) {
  return after_loader({step_of("httomolibgpu.prep.stripe", "remove_stripe_based_sorting", {{"size", 7}}),
                       step_of("sinoflow.methods", "reconstruct", {{"center", centre}})});
}

/// Reads the scan twice, for where the sample is and for a few of its sinograms. The rest is done on those.
class CentreSearch {
 public:
  CentreSearch(const Request& request, const Scan& scan, const PictureFile& file, Observer& observer,
               const std::stop_token& stop)
      : scan_(scan),
        file_(file),
        volume_(scan.layout().volume),
        turn_(volume_.angles),
        survey_(volume_.shape),
        sampler_(request, scan.layout(), held_bytes(), file.folder(), observer, stop),
        finding_{
            .scan = volume_.shape, .turn = turn_.kind, .sheet = file.path(), .warnings = scan.warnings()} {}

  AxisFinding run() && {
    sampler_.require(least_budget(), "finding this centre");
    const std::vector<Range> runs = choose_rows();
    sinograms_ = Buffer(sampler_.held(), "sinograms", runs.size() * sinogram_size() * sizeof(float));
    take_warnings(sampler_.run(sinogram_pipeline(), scan_, keep_rows(runs, sinograms_.as<float>())));
    finding_.sheet_row = (runs.front().begin + runs.front().end) / 2;
    if (finding_.sample.empty()) {
      finding_.reason = "nothing moves between the projections: the scan is empty, or all noise";
    } else if (turn_.kind == methods::Turn::Kind::partial) {
      finding_.reason = fmt::format("the angles span {:.0f} degrees, so no view has an opposite",
                                    turn_.span * 180 / std::numbers::pi);
    } else {
      for (std::size_t index = 0; index < runs.size(); ++index)
        finding_.rows.push_back(axis_in(sinogram(index), (runs[index].begin + runs[index].end) / 2));
      finding_.line = fit_axis(finding_.rows, volume_.shape.rows, columns());
      finding_.reason = "too few rows show one clear axis";
    }
    write_sheet();
    return std::move(finding_);
  }

 private:
  std::size_t columns() const { return volume_.shape.columns; }
  std::size_t sinogram_size() const { return volume_.shape.angles * columns(); }
  Bytes slice_bytes() const { return columns() * columns() * sizeof(float); }
  Bytes mirror_bytes() const { return methods::MirrorSearch::scratch_floats(columns()) * sizeof(float); }
  std::span<const float> sinogram(std::size_t index) const {
    return sinograms_.as<const float>().subspan(index * sinogram_size(), sinogram_size());
  }
  /// Some lines of a sinogram, as a scan of one row. `values` may be empty where it is only planned for.
  std::unique_ptr<Scan> as_scan(std::span<const float> values, const std::vector<std::size_t>& lines) const {
    const loaders::FrameArray array{std::as_bytes(values), {volume_.shape.angles, 1, columns()}, DType::f32};
    loaders::ScanParts parts{.projections =
                                 loaders::frames_in_memory(array, lines, {{0, 1}, {0, columns()}})};
    for (const std::size_t line : lines) parts.angles.push_back(volume_.angles[line]);
    return loaders::scan_from(std::move(parts));
  }

  std::unique_ptr<Scan> whole(std::span<const float> values) const {
    return as_scan(values, loaders::indices_of({0, volume_.shape.angles}));
  }

  Bytes held_bytes() const {
    const Bytes sinograms = std::min(measured_rows, volume_.shape.rows) * sinogram_size() * sizeof(float);
    return std::max(Buffer::cost(survey_.bytes()), Buffer::cost(sinograms) + Buffer::cost(mirror_bytes()) +
                                                       Buffer::cost(slice_bytes()) +
                                                       ContactSheet::leased_bytes());
  }

  Bytes least_budget() const {
    // In the least budget rows come one at a time, so it does not matter which are chosen.
    const std::vector<std::size_t> rows = loaders::indices_of({0, volume_.shape.rows});
    const Sample chosen = keep_rows(spread_runs(rows, 1), {}).sample;
    const Sample all = keep_rows({{0, rows.size()}}, {}).sample;
    const Sample one = keep_rows({{0, 1}}, {}).sample;
    return std::max({sampler_.least(survey_pipeline(), scan_.layout(), survey_.watch({}).sample),
                     sampler_.least(sinogram_pipeline(), scan_.layout(), chosen),
                     sampler_.least(sinogram_pipeline(), scan_.layout(), all),
                     sampler_.least(tile_pipeline(0), whole({})->layout(), one),
                     turn_.kind == methods::Turn::Kind::half
                         ? sampler_.least(vo_pipeline(), as_scan({}, turn_.half)->layout(), {})
                         : 0});
  }

  void take_warnings(const Sampler::Outcome& outcome) {
    for (const std::string& warning : outcome.warnings) add_once(finding_.warnings, warning);
  }

  /// Where nothing can be measured, the middle one serves for the sheet.
  std::vector<Range> choose_rows() {
    const Buffer binned(sampler_.held(), "survey", survey_.bytes());
    take_warnings(sampler_.run(survey_pipeline(), scan_, survey_.watch(binned.as<float>())));
    const std::vector<std::size_t> rows = survey_.rows_of_sample(binned.as<float>());
    if (rows.empty()) return {{volume_.shape.rows / 2, volume_.shape.rows / 2 + 1}};
    finding_.sample = {rows.front(), rows.back() + 1};
    return spread_runs(rows, turn_.kind == methods::Turn::Kind::partial ? 1 : measured_rows);
  }

  RowAxis axis_in(std::span<const float> values, std::size_t row) {
    const auto width = static_cast<double>(columns());
    // find_center_360 would take for granted that the axis of a full turn is near an edge.
    RowAxis axis = turn_.kind == methods::Turn::Kind::full ? mirror_axis(values, turn_.pairs, 0, width)
                                                           : axis_of_half_turn(values);
    axis.row = row;
    return axis;
  }

  RowAxis mirror_axis(std::span<const float> values, std::span<const methods::Turn::Pair> pairs, double from,
                      double to) {
    const Buffer scratch(sampler_.held(), "opposite views", mirror_bytes());
    const methods::MirrorMatch match =
        methods::MirrorSearch(values, columns(), scratch.as<float>()).between(from, to, pairs);
    RowAxis axis{.column = match.column, .correlation = match.correlation};
    if (!match.column)
      axis.rejection = match.is_good() ? "opposite views have no sharp match" : "opposite views do not match";
    return axis;
  }

  /// One pair of views may match by chance, and Vo's search always answers, so the two must agree. The pair
  /// decides: the search blurs along the angles, which costs up to a pixel where they are few.
  RowAxis axis_of_half_turn(std::span<const float> values) {
    const Sampler::Outcome vo = sampler_.run(vo_pipeline(), *as_scan(values, turn_.half), {});
    const double guess = vo.side_outputs.back().at("cor").real();
    const double reach = static_cast<double>(columns()) / 8;
    RowAxis axis = mirror_axis(values, turn_.pairs, guess - reach, guess + reach);
    if (!axis.column) return axis;
    if (!turn_.shorter.empty()) {
      RowAxis shorter = mirror_axis(values, turn_.shorter, guess - reach, guess + reach);
      if (!shorter.column) return shorter;
      *axis.column += (*axis.column - *shorter.column) * turn_.miss / (turn_.shorter_miss - turn_.miss);
    }
    const double tolerance = 1 + reach * (0.01 + std::abs(turn_.miss) + 3 * turn_.step);
    if (std::abs(*axis.column - guess) > tolerance) {
      axis.rejection =
          fmt::format("find_center_vo gives {:g}, but opposite views match at {:.1f}", guess, *axis.column);
      for (const std::string& warning : vo.warnings) axis.rejection += "; " + warning;
    }
    return axis;
  }

  /// Of those that count, the nearest to the middle of the sample.
  std::size_t row_for_sheet() const {
    std::vector<std::size_t> counting;
    for (std::size_t index = 0; index < finding_.rows.size(); ++index) {
      if (!finding_.has_axis() || finding_.rows[index].rejection.empty()) counting.push_back(index);
    }
    return counting.empty() ? 0 : counting[(counting.size() - 1) / 2];
  }

  /// Without an axis, whole slices about columns far apart, for the eye to search.
  void choose_sheet_centres() {
    const AxisLine& line = finding_.line;
    const auto width = static_cast<double>(columns());
    const std::size_t middle = volume_.shape.rows / 2;
    const double slope = line.is_tilted ? std::tan(line.tilt.value() * std::numbers::pi / 180) : 0;
    const double found =
        line.centre + slope * (static_cast<double>(finding_.sheet_row) - static_cast<double>(middle));
    for (std::size_t tile = 0; tile < ContactSheet::tiles; ++tile) {
      const double from_middle = static_cast<double>(tile) - (ContactSheet::tiles - 1) / 2.0;
      const double column = finding_.has_axis() ? std::round(found * 100) / 100 + sheet_offsets[tile]
                                                : (width - 1) / 2 + from_middle * std::ceil(width / 64);
      finding_.sheet_centres.push_back(std::clamp(column, 0.0, width - 1));
    }
  }

  void write_sheet() {
    const std::size_t index = row_for_sheet();
    if (!finding_.rows.empty()) finding_.sheet_row = finding_.rows[index].row;
    choose_sheet_centres();
    const std::unique_ptr<Scan> held = whole(sinogram(index));
    const Buffer memory(sampler_.held(), "slice", slice_bytes());
    const std::span<float> slice = memory.as<float>();
    const auto reconstruct = [&](std::size_t tile) {
      sampler_.run(tile_pipeline(finding_.sheet_centres[tile]), *held, keep_rows({{0, 1}}, slice));
    };
    const bool has_axis = finding_.has_axis();
    constexpr std::size_t middle = ContactSheet::tiles / 2;
    reconstruct(middle);
    ContactSheet sheet(slice, columns(),
                       has_axis ? ContactSheet::Showing::detail : ContactSheet::Showing::whole,
                       sampler_.held());
    sheet.set_title(fmt::format("row {}, {}", finding_.sheet_row, name_of(finding_.line.confidence)));
    for (std::size_t count = 0; count < ContactSheet::tiles; ++count) {
      const std::size_t tile = (middle + count) % ContactSheet::tiles;
      if (tile != middle) reconstruct(tile);
      std::string label = fmt::format("{:.2f}", finding_.sheet_centres[tile]);
      const double offset = finding_.sheet_centres[tile] - finding_.sheet_centres[middle];
      if (has_axis) label += tile == middle ? "  found" : fmt::format("  [{:+g}]", offset);
      sheet.draw(tile, slice, label, has_axis && tile == middle);
    }
    file_.write(sheet.image());
  }

  const Scan& scan_;
  const PictureFile& file_;
  const Volume& volume_;
  methods::Turn turn_;
  SampleSurvey survey_;
  Sampler sampler_;
  AxisFinding finding_;
  Buffer sinograms_;
};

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

}  // namespace

AxisFinding centre(const Request& request, const LookOptions& look, Observer& observer,
                   const std::stop_token& stop) {
  const Value loader = loader_for_centre(request);
  std::shared_ptr<const Scan> scan;
  open_within(request.max_memory, request.owner, 0, request.scan,
              [&] { scan = open_requested_scan(request, loader); });
  const PictureFile file(look.output, request.scan_name(), "centre");
  StopRequest{stop, request.owner}.defer_signals();
  if (const std::size_t columns = scan->layout().volume.shape.columns; columns < least_centre_columns) {
    throw Error(fmt::format("the axis cannot be found in {} columns", columns),
                fmt::format("It takes at least {}.", least_centre_columns));
  }
  return CentreSearch(request, *scan, file, observer, stop).run();
}

}  // namespace sinoflow::engine
