#include "methods/centre/survey/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "methods/centre/survey/sample_rows.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::methods {
namespace {

// For the axis.
constexpr std::size_t band_views = 144;
constexpr std::size_t seam_views = 8;
constexpr std::size_t most_bands = 7;
constexpr std::size_t most_band_columns = 1024;
constexpr std::size_t most_band_reach = 4;
constexpr std::size_t least_rows_for_slopes = 8;
constexpr int most_readings = 6;
constexpr double widest_tried_tilt = 6;
constexpr double most_tilt_steps = 30;

/// A look for the sample: at so many views, and so many of some rows, in so many bins.
struct Overview {
  std::size_t views;
  std::size_t rows;
  std::size_t columns;

  /// The rows are evenly spread, and the middle one is among them.
  Bands::Layout layout(const Volume& scan, Range among) const {
    Bands::Layout made{
        .shape = {ViewChoice::spread(scan.angles, views).views.size(), scan.shape.rows, scan.shape.columns},
        .bin = divide_up(scan.shape.columns, columns)};
    const std::size_t stride = divide_up(among.size(), rows);
    for (std::size_t row = among.begin + among.size() / 2 % stride; row < among.end; row += stride)
      made.rows.push_back(row);
    return made;
  }
};

/// In the order in which they are tried: for most samples, for fine grains, for a faint one, and for a flat
/// one.
constexpr Overview overviews[]{{16, 64, 64}, {16, 64, 512}, {band_views, 64, 64}, {16, 2048, 64}};

Bands::Layout band_layout(const Shape& scan, std::size_t views, std::span<const std::size_t> sample,
                          const SurveyOptions& options) {
  const bool is_tall = scan.rows >= least_rows_for_slopes;
  const std::size_t height = sample.back() - sample.front() + 1;
  Bands::Layout layout{
      .shape = {views, scan.rows, scan.columns},
      .reach = std::max(options.radius + 1,
                        is_tall ? std::clamp<std::size_t>(height / most_bands, 2, most_band_reach) : 1),
      .axis = {static_cast<double>(scan.columns - 1) / 2, options.tilt.value_or(0)},
      .bin = divide_up(scan.columns, most_band_columns),
      .has_slopes = is_tall && !options.tilt};
  const std::size_t count = std::min({most_bands, sample.size(), divide_up(height, layout.reach)});
  for (std::size_t index = 0; index < count; ++index)
    layout.rows.push_back(sample[(2 * index + 1) * sample.size() / (2 * count)]);
  if (const std::optional<std::size_t> row = options.row) {
    *std::ranges::min_element(
        layout.rows, {}, [&](std::size_t own) { return std::max(own, *row) - std::min(own, *row); }) = *row;
  }
  return layout;
}

/// In degrees. A step moves the band's ends by its own thickness.
double tilt_step(const Bands::Layout& layout) {
  return std::max(
      2 * static_cast<double>(layout.reach) / static_cast<double>(layout.shape.columns) / one_degree,
      widest_tried_tilt / most_tilt_steps);
}

/// The middle band at each step of the tilt, and last at the `present` one.
Bands::Layout tilts_to_try(Bands::Layout layout, const ViewChoice& choice, double present) {
  const int steps = static_cast<int>(widest_tried_tilt / tilt_step(layout));
  for (int step = -steps; step <= steps; ++step) layout.tilts.push_back(step * tilt_step(layout));
  layout.tilts.push_back(present);
  layout.rows = std::vector(layout.tilts.size(), layout.rows[layout.rows.size() / 2]);
  layout.shape.angles = choice.views.size();
  layout.has_slopes = false;
  return layout;
}

class AxisSearch {
 public:
  AxisSearch(const Volume& scan, const SurveyOptions& options, MemoryBudget& budget, BandReader read)
      : scan_(scan),
        options_(options),
        budget_(budget),
        read_(read),
        choice_(ViewChoice::spread(scan.angles, band_views, seam_views)) {}

  Survey run() && {
    const Turn turn(scan_.angles);
    survey_ = {.scan = scan_.shape,
               .turn = turn.kind,
               .span = turn.span / one_degree,
               .telling_row = scan_.shape.rows / 2};
    if (scan_.shape.columns < least_survey_columns) {
      survey_.doubt = fmt::format("it takes at least {} columns, and there are {}", least_survey_columns,
                                  scan_.shape.columns);
      return std::move(survey_);
    }
    const std::vector<std::size_t> sample = find_sample();
    if (sample.empty()) {
      measure_still_scan();
    } else {
      Bands::Layout layout = band_layout(scan_.shape, choice_.views.size(), sample, options_);
      measure(layout, most_readings);
      if (const std::optional<double> tilt = better_tilt(layout)) {
        Survey first = survey_;
        layout.axis.tilt = *tilt;
        measure(layout, most_readings);
        if (survey_.line.confidence != AxisLine::Confidence::sure) survey_ = std::move(first);
      }
      if (survey_.line.confidence != AxisLine::Confidence::sure) survey_.doubt = reason_for_doubt();
    }
    return std::move(survey_);
  }

 private:
  std::vector<std::size_t> sample_in(const Overview& overview, Range among) {
    const ViewChoice choice = ViewChoice::spread(scan_.angles, overview.views);
    const Bands::Layout layout = overview.layout(scan_, among);
    const Buffer memory(budget_, "survey", layout.floats() * sizeof(float));
    const Bands bands(layout, memory.as<float>());
    read_(choice.views, bands);
    const std::vector<std::size_t> views = UsableViews(bands, choice, options_.are_attenuations).first_turn;
    std::vector<std::size_t> sample = rows_of_sample(bands, views);
    if (&overview == overviews) shadowed_rows_ = rows_with_shadow(bands, views);
    if (sample.empty()) return sample;
    // Each row that was looked at stands for those up to the next.
    const std::size_t between = divide_up(among.size(), overview.rows) - 1;
    survey_.sample = Range{sample.front(), sample.back() + 1}.widened(between, scan_.shape.rows);
    return sample;
  }

  std::vector<std::size_t> find_sample() {
    const Range all{0, scan_.shape.rows};
    for (const Overview& overview : overviews) {
      if (overview.rows > overviews->rows && all.size() <= overviews->rows) break;
      std::vector<std::size_t> sample = sample_in(overview, all);
      if (sample.empty()) continue;
      if (sample.size() < most_bands && survey_.sample.size() > sample.size() &&
          survey_.sample.size() < all.size() / 2) {
        if (std::vector<std::size_t> closer = sample_in(overview, survey_.sample); !closer.empty())
          sample = std::move(closer);
      }
      const std::size_t middle = all.end / 2;
      survey_.telling_row = std::ranges::min(
          sample, {}, [&](std::size_t row) { return std::max(row, middle) - std::min(row, middle); });
      return sample;
    }
    return {};
  }

  std::vector<double> shifts_of(const ViewChoice& choice) const {
    std::vector<double> shifts;
    if (const auto& recorded = scan_.acquisition.shifts; recorded && recorded->size() == scan_.shape.angles) {
      for (const std::size_t view : choice.views) shifts.push_back((*recorded)[view]);
    }
    return shifts;
  }

  /// A tilt takes the sample out of level bands, so it reads them again along the tilt that they have shown.
  void measure(Bands::Layout layout, int readings) {
    const Buffer memory(budget_, "survey", layout.floats() * sizeof(float));
    const Lease heap = budget_.lease("survey", analysis_bytes(layout));
    std::optional<Survey> first;
    for (int reading = 0; reading < readings; ++reading) {
      const Bands bands(layout, memory.as<float>());
      read_(choice_.views, bands);
      take(analyse(bands, choice_, UsableViews(bands, choice_, options_.are_attenuations), shifts_of(choice_),
                   options_.preferred));
      const std::optional<RotationAxis> next = survey_.fault ? std::nullopt : next_axis(layout);
      if (!next) break;
      layout.axis = *next;
      if (!first) first = survey_;
    }
    // A search that began with no axis has had many chances to find a false one.
    if (first && !first->line.is_found() && survey_.line.uncertainty > 0.25 * static_cast<double>(layout.bin))
      survey_ = std::move(*first);
  }

  /// A body that is round about the axis looks the same in all views. But so does a fault of the flats, so
  /// only a whole one with air on both sides counts. An empty scan still shows the level of the air.
  void measure_still_scan() {
    const bool has_shadow = !shadowed_rows_.empty();
    measure(band_layout(scan_.shape, choice_.views.size(),
                        has_shadow ? shadowed_rows_ : std::vector{survey_.telling_row}, options_),
            1);
    survey_.fault.reset();
    for (RowAxis& axis : survey_.rows) {
      axis.is_unchecked = true;
      if (!axis.is_enclosed && axis.rejection.empty()) axis.rejection = "its shadow may be that of no sample";
    }
    survey_.line = has_shadow ? fitted_line() : AxisLine();
    if (survey_.line.is_found()) {
      survey_.sample = {shadowed_rows_.front(), shadowed_rows_.back() + 1};
      survey_.doubt = "nothing moves, so it is that of a round shadow";
      return;
    }
    survey_.rows.clear();
    survey_.curve.clear();
    survey_.line = {};
    survey_.doubt = "nothing moves between the projections: the scan is empty, or all noise";
  }

  AxisLine fitted_line() {
    AxisLine line = fit_axis(survey_.rows, scan_.shape, options_.tilt);
    line.centre = std::round(line.centre / options_.step) / (1 / options_.step);
    return line;
  }

  /// On a wide detector, fine grains no longer match at all under a tilt of a degree. So where the tilt is
  /// not well known, one band of a few views is tried at many. Nothing unless another does clearly better.
  std::optional<double> better_tilt(const Bands::Layout& measured) {
    const AxisLine& line = survey_.line;
    const double step = tilt_step(measured);
    if (!measured.has_slopes || survey_.turn == Turn::Kind::partial || step > widest_tried_tilt / 2 ||
        (line.is_found() && line.tilt && line.tilt_uncertainty < step / 2))
      return std::nullopt;
    const ViewChoice choice = ViewChoice::spread(scan_.angles, overviews->views, 2);
    const Bands::Layout layout = tilts_to_try(measured, choice, line.is_found() ? line.axis().tilt : 0);
    const Buffer memory(budget_, "survey", layout.floats() * sizeof(float));
    const Lease heap = budget_.lease("survey", analysis_bytes(layout));
    const Bands bands(layout, memory.as<float>());
    read_(choice.views, bands);
    const std::vector<double> scores =
        match_scores(bands, choice, UsableViews(bands, choice, options_.are_attenuations), shifts_of(choice));
    const auto best = std::ranges::max_element(scores);
    constexpr double clearly = 0.2;
    return *best > scores.back() + clearly ? std::optional(layout.tilts[best - scores.begin()])
                                           : std::nullopt;
  }

  void take(BandAnalysis analysis) {
    survey_.rows = std::move(analysis.rows);
    survey_.line = fitted_line();
    survey_.curve = std::move(analysis.curve);
    survey_.air = analysis.air;
    survey_.brightest = analysis.brightest;
    survey_.fault.reset();
    if (options_.checks_angles && analysis.has_changed) {
      survey_.fault.emplace(
          fmt::format("the scan makes {:.1f} turns, and the sample does not look the same in each",
                      rotation_of(scan_.angles) / (2 * std::numbers::pi)),
          "One volume of them all would show no state of it. 'run --series' makes one for each half turn. Or "
          "choose one with "
          "--continuous-scan-subset, or with the loader's 'preview'.");
    } else if (options_.checks_angles && analysis.angle_factor) {
      survey_.fault.emplace(
          fmt::format(
              "the angles span {:.0f} degrees, but the views fit each other as if they spanned about {:.0f}",
              survey_.span, survey_.span * *analysis.angle_factor),
          "Give the true ones in the loader's 'rotation_angles'.");
    }
    if (survey_.fault) survey_.line.confidence = AxisLine::Confidence::unsure;
  }

  /// Nothing where another reading would tell no more.
  std::optional<RotationAxis> next_axis(const Bands::Layout& layout) const {
    AxisLine line = survey_.line;
    if (!line.is_found()) {
      // Rows that match badly, as they do under a tilt, still point the way.
      std::vector<RowAxis> rows = survey_.rows;
      for (RowAxis& axis : rows) {
        if (axis.column.is_known()) axis.rejection.clear();
      }
      line = fit_axis(rows, scan_.shape, options_.tilt);
    }
    if (!line.tilt || options_.tilt) return std::nullopt;
    const double change = std::abs(*line.tilt - layout.axis.tilt);
    const double rows_at_edge = change * one_degree * static_cast<double>(scan_.shape.columns) / 2;
    if (change < line.tilt_uncertainty / 2 || rows_at_edge < 0.15 * static_cast<double>(layout.reach))
      return std::nullopt;
    return RotationAxis{line.centre, *line.tilt};
  }

  std::string reason_for_doubt() const {
    if (survey_.fault) return survey_.fault->cause();
    if (survey_.rows.empty()) return "there are too few views";
    std::vector<std::string> rejections;
    for (const RowAxis& axis : survey_.rows) {
      if (!axis.rejection.empty()) rejections.push_back(axis.rejection);
    }
    const AxisLine& line = survey_.line;
    if (line.is_found() && line.uncertainty <= 0.5) {
      return 2 * rejections.size() >= survey_.rows.size() ? "few rows show it"
             : survey_.turn == Turn::Kind::partial        ? "no view has an opposite to check it"
                                                   : "opposite views match less well than their noise allows";
    }
    if (line.is_found() || (2 * rejections.size() < survey_.rows.size() && line.uncertainty > 1) ||
        rejections.empty()) {
      return fmt::format("noise or shaking leave it uncertain by {:.1f} pixels, near column {:.1f}",
                         survey_.line.uncertainty, survey_.line.centre);
    }
    const std::string& commonest = std::ranges::max(
        rejections, {}, [&](const std::string& one) { return std::ranges::count(rejections, one); });
    return commonest.starts_with("it is off") ? "the rows do not show one straight axis" : commonest;
  }

  const Volume& scan_;
  const SurveyOptions& options_;
  MemoryBudget& budget_;
  BandReader read_;
  ViewChoice choice_;
  std::vector<std::size_t> shadowed_rows_;
  Survey survey_;
};

}  // namespace

std::vector<std::size_t> surveyed_views(const Volume& scan) {
  return ViewChoice::spread(scan.angles, band_views, seam_views).views;
}

Bytes survey_bytes(const Volume& scan) {
  const auto bytes_of = [](const Bands::Layout& layout) {
    return Buffer::cost(layout.floats() * sizeof(float));
  };
  const std::size_t views = surveyed_views(scan).size();
  Bands::Layout widest = band_layout(scan.shape, views, std::vector<std::size_t>{0}, {});
  widest.rows.resize(std::min(most_bands, scan.shape.rows));
  Bands::Layout tilted = tilts_to_try(widest, ViewChoice::spread(scan.angles, overviews->views, 2), 0);
  tilted.rows.resize(2 * most_tilt_steps + 2);
  Bytes most = std::max(bytes_of(widest) + analysis_bytes(widest), bytes_of(tilted) + analysis_bytes(tilted));
  for (const Overview& overview : overviews) {
    Bands::Layout layout = overview.layout(scan, {0, scan.shape.rows});
    layout.rows.resize(std::min(overview.rows, scan.shape.rows));
    most = std::max(most, bytes_of(layout));
  }
  return most;
}

Survey survey_scan(const Volume& scan, const SurveyOptions& options, MemoryBudget& budget, BandReader read) {
  return AxisSearch(scan, options, budget, read).run();
}

}  // namespace sinoflow::methods
