#include "engine/look/centre_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/look/contact_sheet.hpp"
#include "engine/look/held_sinogram.hpp"
#include "engine/look/sample_survey.hpp"
#include "methods/centre/opposite_views.hpp"
#include "runtime/core/warnings.hpp"

namespace sinoflow {
namespace {

constexpr std::size_t measured_rows = 5;
constexpr std::size_t least_centre_columns = 16;
/// Fine next to the centre, and at the ends wrong enough for any eye.
constexpr std::array<double, ContactSheet::tiles> sheet_offsets{-8, -4, -2, -1, 0, 1, 2, 4, 8};

constexpr const char* flat_field_step =
    "- {method: flat_field, module_path: sinoflow.methods, parameters: {references: median}}\n";
constexpr const char* dezinger_step =
    "- {method: remove_outlier, module_path: httomolibgpu.misc.corr, parameters: {kernel_size: 3, dif: 0.2}}";

Pipeline survey_pipeline() { return pipeline_of_steps(flat_field_step); }

Pipeline sinogram_pipeline() {
  return pipeline_of_steps(fmt::format("{}{}", flat_field_step, dezinger_step));
}

Pipeline vo_pipeline() {
  return pipeline_of_steps(
      "- {method: find_center_vo, module_path: httomolibgpu.recon.rotation, parameters: {step: 0.25}}");
}

Pipeline tile_pipeline(double centre) {
  return pipeline_of_steps(
      "- {method: remove_stripe_based_sorting, module_path: httomolibgpu.prep.stripe, parameters: {size: "
      "7}}\n"
      "- {method: reconstruct, module_path: sinoflow.methods, save_result: false, parameters: {center: " +
      Value(centre).to_yaml() + "}}");
}

/// Reads the scan twice, for where the sample is and for a few of its sinograms. The rest is done on those.
class CentreSearch {
 public:
  CentreSearch(const JobOptions& options, const Scan& scan, const PictureFile& file, RunObserver* console)
      : scan_(scan),
        file_(file),
        volume_(scan.layout().volume),
        turn_(volume_.angles),
        survey_(volume_.shape),
        runs_(options, scan.layout(), held_bytes(), file.folder(), console),
        finding_{
            .scan = volume_.shape, .turn = turn_.kind, .sheet = file.path(), .warnings = scan.warnings()} {}

  AxisFinding run() && {
    runs_.require(least_budget(), "finding this centre");
    const std::vector<Range> runs = choose_rows();
    sinograms_ = Buffer(runs_.held(), "sinograms", runs.size() * sinogram_size() * sizeof(float));
    take_warnings(runs_.run(sinogram_pipeline(), scan_, keep_rows(runs, sinograms_.as<float>())));
    finding_.sheet_row = (runs.front().begin + runs.front().end) / 2;
    if (finding_.sample.empty()) {
      finding_.reason = "nothing moves between the projections: the scan is empty, or all noise";
    } else if (turn_.kind == Turn::Kind::partial) {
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
  Bytes mirror_bytes() const { return MirrorSearch::scratch_floats(columns()) * sizeof(float); }
  std::span<const float> sinogram(std::size_t index) const {
    return sinograms_.as<const float>().subspan(index * sinogram_size(), sinogram_size());
  }
  HeldSinogram whole(std::span<const float> values) const {
    std::vector<std::size_t> lines(volume_.shape.angles);
    std::iota(lines.begin(), lines.end(), 0);
    return {values, volume_, lines};
  }

  Bytes held_bytes() const {
    const Bytes sinograms = std::min(measured_rows, volume_.shape.rows) * sinogram_size() * sizeof(float);
    return std::max(Buffer::cost(survey_.bytes()), Buffer::cost(sinograms) + Buffer::cost(mirror_bytes()) +
                                                       Buffer::cost(slice_bytes()) +
                                                       ContactSheet::leased_bytes());
  }

  Bytes least_budget() const {
    // In the least budget rows come one at a time, so it does not matter which are chosen.
    std::vector<std::size_t> rows(volume_.shape.rows);
    std::iota(rows.begin(), rows.end(), 0);
    const Sample chosen = keep_rows(spread_runs(rows, 1), {}).sample;
    const Sample all = keep_rows({{0, rows.size()}}, {}).sample;
    const Sample one = keep_rows({{0, 1}}, {}).sample;
    return std::max({runs_.least(survey_pipeline(), scan_.layout(), survey_.watch({}).sample),
                     runs_.least(sinogram_pipeline(), scan_.layout(), chosen),
                     runs_.least(sinogram_pipeline(), scan_.layout(), all),
                     runs_.least(tile_pipeline(0), whole({}).layout(), one),
                     turn_.kind == Turn::Kind::half
                         ? runs_.least(vo_pipeline(), HeldSinogram({}, volume_, turn_.half).layout(), {})
                         : 0});
  }

  void take_warnings(const InnerRuns::Outcome& outcome) {
    for (const std::string& warning : outcome.warnings) add_once(finding_.warnings, warning);
  }

  /// Where nothing can be measured, the middle one serves for the sheet.
  std::vector<Range> choose_rows() {
    const Buffer binned(runs_.held(), "survey", survey_.bytes());
    take_warnings(runs_.run(survey_pipeline(), scan_, survey_.watch(binned.as<float>())));
    const std::vector<std::size_t> rows = survey_.rows_of_sample(binned.as<float>());
    if (rows.empty()) return {{volume_.shape.rows / 2, volume_.shape.rows / 2 + 1}};
    finding_.sample = {rows.front(), rows.back() + 1};
    return spread_runs(rows, turn_.kind == Turn::Kind::partial ? 1 : measured_rows);
  }

  RowAxis axis_in(std::span<const float> values, std::size_t row) {
    const auto width = static_cast<double>(columns());
    // find_center_360 would take for granted that the axis of a full turn is near an edge.
    RowAxis axis = turn_.kind == Turn::Kind::full ? mirror_axis(values, turn_.pairs, 0, width)
                                                  : axis_of_half_turn(values);
    axis.row = row;
    return axis;
  }

  RowAxis mirror_axis(std::span<const float> values, std::span<const Turn::Pair> pairs, double from,
                      double to) {
    const Buffer scratch(runs_.held(), "opposite views", mirror_bytes());
    const MirrorMatch match = MirrorSearch(values, columns(), scratch.as<float>()).between(from, to, pairs);
    RowAxis axis{.column = match.column, .correlation = match.correlation};
    if (!match.column)
      axis.doubt = match.is_good() ? "opposite views have no sharp match" : "opposite views do not match";
    return axis;
  }

  /// One pair of views may match by chance, and Vo's search always answers, so the two must agree. The pair
  /// has the last word: the search blurs along the angles, which costs up to a pixel where they are few.
  RowAxis axis_of_half_turn(std::span<const float> values) {
    const InnerRuns::Outcome vo = runs_.run(vo_pipeline(), HeldSinogram(values, volume_, turn_.half), {});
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
      axis.doubt =
          fmt::format("find_center_vo gives {:g}, but opposite views match at {:.1f}", guess, *axis.column);
      for (const std::string& warning : vo.warnings) axis.doubt += "; " + warning;
    }
    return axis;
  }

  /// Of those that count, the nearest to the middle of the sample.
  std::size_t row_for_sheet() const {
    std::vector<std::size_t> counting;
    for (std::size_t index = 0; index < finding_.rows.size(); ++index) {
      if (!finding_.has_axis() || finding_.rows[index].doubt.empty()) counting.push_back(index);
    }
    return counting.empty() ? 0 : counting[(counting.size() - 1) / 2];
  }

  /// Without an axis, whole slices about columns far apart, for the eye to search.
  void choose_sheet_centres() {
    const AxisLine& line = finding_.line;
    const auto width = static_cast<double>(columns());
    const std::size_t middle = volume_.shape.rows / 2;
    const double slope = line.leans ? std::tan(line.tilt.value() * std::numbers::pi / 180) : 0;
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
    const HeldSinogram held = whole(sinogram(index));
    const Buffer memory(runs_.held(), "slice", slice_bytes());
    const std::span<float> slice = memory.as<float>();
    const auto reconstruct = [&](std::size_t tile) {
      runs_.run(tile_pipeline(finding_.sheet_centres[tile]), held, keep_rows({{0, 1}}, slice));
    };
    const bool has_axis = finding_.has_axis();
    constexpr std::size_t middle = ContactSheet::tiles / 2;
    reconstruct(middle);
    ContactSheet sheet(slice, columns(),
                       has_axis ? ContactSheet::Showing::detail : ContactSheet::Showing::whole, runs_.held());
    sheet.entitle(fmt::format("row {}, {}", finding_.sheet_row, name_of(finding_.line.confidence)));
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
  Turn turn_;
  SampleSurvey survey_;
  InnerRuns runs_;
  AxisFinding finding_;
  Buffer sinograms_;
};

}  // namespace

AxisFinding find_axis(const JobOptions& options, const Scan& scan, const PictureFile& sheet,
                      RunObserver* console) {
  const Shape shape = scan.layout().volume.shape;
  if (shape.columns < least_centre_columns) {
    throw Error(fmt::format("the axis cannot be found in {} columns", shape.columns),
                fmt::format("It takes at least {}.", least_centre_columns));
  }
  return CentreSearch(options, scan, sheet, console).run();
}

}  // namespace sinoflow
