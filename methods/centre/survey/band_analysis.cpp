#include "methods/centre/survey/band_analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

#include "methods/centre/survey/blank_views.hpp"
#include "methods/centre/survey/lean.hpp"
#include "methods/centre/survey/span_check.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t least_views = 5;
/// Of the correlation of opposite views.
constexpr double most_unexplained = 0.1;
/// Across a wider gap, the two ends of a scan have too little in common.
constexpr double widest_seam = 25 * one_degree;

std::vector<double> phases_of(const ViewChoice& choice, std::span<const std::size_t> places) {
  std::vector<double> phases(places.size());
  std::ranges::transform(places, phases.begin(), [&](std::size_t place) { return choice.phases[place]; });
  return phases;
}

/// A band's values or slopes in some views, each moved back by its shift. It has only the `kept` columns, or,
/// where those are empty, it finds them.
Sinogram sinogram_of(const Bands& bands, std::span<float> (Bands::*line)(std::size_t, std::size_t) const,
                     std::size_t band, std::span<const std::size_t> places, std::span<const double> shifts,
                     Range& kept) {
  Sinogram sinogram{bands.layout().columns()};
  sinogram.values.reserve(places.size() * sinogram.columns);
  for (const std::size_t place : places)
    std::ranges::copy((bands.*line)(band, place), std::back_inserter(sinogram.values));
  // Shadows and stripes stay on the detector, so they go first.
  if (kept.empty()) kept = sinogram.clear_columns();
  sinogram.crop(kept);
  if (line == &Bands::values) sinogram.remove_stripes();
  sinogram.clean_ends();
  for (std::size_t index = 0; !shifts.empty() && index < places.size(); ++index)
    sinogram.move_back(index, shifts[places[index]] / static_cast<double>(bands.layout().bin));
  return sinogram;
}

/// How the views of later turns differ from those of the first, beside how neighbouring views do.
class ChangeCheck {
 public:
  void add(const EdgePyramid& first, std::span<const double> phases, const EdgePyramid& later,
           std::span<const double> later_phases) {
    levels_.resize(first.size());
    const double step = usual_step(phases);
    for (std::size_t level = 0; level < first.size(); ++level) {
      for (std::size_t line = 0; line < later_phases.size(); ++line) {
        // Blank views leave gaps in the first turn, where there is nothing to compare with.
        if (distance_to_nearest(phases, later_phases[line]) > step) continue;
        const std::span<const float> repeat = later[level].line(line);
        levels_[level].of_repeats +=
            misfit_of({first[level].blended(Blend::around(phases, 2, later_phases[line])),
                       {repeat.begin(), repeat.end()}},
                      0);
      }
      for (std::size_t line = 1; line + 1 < phases.size(); line += 4) {
        const auto share = static_cast<float>((phases[line] - phases[line - 1] + 1e-9) /
                                              (phases[line + 1] - phases[line - 1] + 2e-9));
        levels_[level].of_neighbours += misfit_of(
            {first[level].blended({line - 1, {1 - share, 0, share}}), first[level].blended({line, {1}})}, 0);
      }
    }
  }

  bool has_changed() const {
    return std::ranges::any_of(levels_, [](const Level& level) {
      return level.of_repeats.energy > 0 && level.of_repeats.share() > 3 * level.of_neighbours.share() + 0.01;
    });
  }

 private:
  struct Level {
    Misfit of_repeats;
    Misfit of_neighbours;
  };
  std::vector<Level> levels_;
};

/// Opposite views and the centres of mass rest on different things, so each checks the other.
RowAxis combine(const MirrorMatch& match, Estimate of_mass, bool has_opposites, double bin) {
  RowAxis axis{.column = match.axis, .correlation = match.correlation};
  // Something that stands still may be cut off by a side of the view, and yet pass for air there.
  const bool is_flawless = has_opposites && match.correlation > 0.9 && match.unexplained < 0.005;
  const bool is_overruled =
      is_flawless && std::abs(match.axis.value - of_mass.value) > 4 * of_mass.error + 2 / bin;
  const bool has_mass = of_mass.error < 1 && !is_overruled;
  const double distance = std::abs(match.axis.value - of_mass.value);
  const bool are_apart = has_mass && distance > 4 * std::hypot(match.axis.error, of_mass.error) + 1 / bin;
  const bool matches = match.axis.is_known() && match.unexplained < (has_mass ? 1.5 : 1) * most_unexplained;
  if (!has_opposites && has_mass && (!matches || are_apart)) return {.column = of_mass, .is_unchecked = true};
  if (!matches) {
    axis.rejection = has_opposites ? "opposite views do not match"
                                   : "no view has an opposite, and the centres of mass do not show it";
  } else if (are_apart) {
    axis.rejection =
        fmt::format("opposite views and the centres of mass are {:.1f} pixels apart", distance * bin);
  } else if (match.rival && !has_mass) {
    axis.rejection = "opposite views match about more than one column";
  }
  const Estimate both[]{match.axis, of_mass};
  if (has_mass || !match.axis.is_known()) axis.column = weighted_mean(both);
  // What enters the view within the gap is in neither end.
  if (!has_mass && !has_opposites) axis.column.error *= 2.5;

  axis.is_unchecked = match.unexplained > most_unexplained / 3 || (is_overruled && of_mass.error < 1);
  return axis;
}

}  // namespace

UsableViews::UsableViews(const Bands& bands, const ViewChoice& choice, bool are_attenuations) {
  const std::vector<std::size_t> places = choice.by_phase();
  std::vector<ViewLevels> levels;
  for (const std::size_t place : places) {
    const std::span<const float> line = bands.values(bands.layout().rows.size() / 2, place);
    std::vector<float> copy(line.begin(), line.end());
    levels.push_back(ViewLevels::of(copy));
  }
  const std::vector<std::size_t> blank =
      are_attenuations ? find_blank_views(levels) : std::vector<std::size_t>();
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (!std::ranges::binary_search(blank, index))
      (choice.is_repeat[places[index]] ? repeats : first_turn).push_back(places[index]);
  }
}

BandAnalysis analyse(const Bands& bands, const ViewChoice& choice, const UsableViews& usable,
                     std::span<const double> shifts, ColumnRange preferred) {
  const Bands::Layout& layout = bands.layout();
  const auto bin = static_cast<double>(layout.bin);
  const std::vector<double> phases = phases_of(choice, usable.first_turn);
  BandAnalysis analysis;
  if (phases.size() < least_views || usual_step(phases) == 0) return analysis;
  const double gap = std::numbers::pi - (phases.back() - phases.front());
  const bool has_opposites = gap < std::max(5 * one_degree, 2 * usual_step(phases));
  std::vector<std::size_t> places = usable.first_turn;
  places.insert(places.end(), usable.repeats.begin(), usable.repeats.end());

  SpanCheck span(phases);
  ChangeCheck change;
  std::vector<double> air_levels;
  std::vector<double> brightest;
  double best_correlation = -1;
  std::size_t matched_all_round = 0;
  for (std::size_t band = 0; band < layout.rows.size(); ++band) {
    Range kept;
    Sinogram sinogram = sinogram_of(bands, &Bands::values, band, places, shifts, kept);
    const auto origin = static_cast<double>(kept.begin);
    const Sinogram repeats{
        sinogram.columns,
        {sinogram.values.end() - static_cast<std::ptrdiff_t>(usable.repeats.size() * sinogram.columns),
         sinogram.values.end()}};
    sinogram.values.resize(phases.size() * sinogram.columns);
    const Air air(sinogram);
    if (air.level) air_levels.push_back(*air.level);
    brightest.push_back(air.brightest);
    const std::optional<Moments> moments =
        air.is_on_both_sides ? std::optional<Moments>({sinogram, air}) : std::nullopt;
    const EdgePyramid edges = edge_pyramid(sinogram);
    span.add(edges, moments);
    if (!usable.repeats.empty())
      change.add(edges, phases, edge_pyramid(repeats), phases_of(choice, usable.repeats));

    const MirrorMatch match = gap > widest_seam
                                  ? MirrorMatch()
                                  : match_opposite_views(edges, phases,
                                                         {bands.from_detector(preferred.first) - origin,
                                                          bands.from_detector(preferred.last) - origin});
    RowAxis& axis = analysis.rows.emplace_back(
        combine(match, moments ? moments->axis(phases) : Estimate(), has_opposites, bin));
    axis.row = layout.rows[band];
    axis.is_enclosed = air.is_on_both_sides || air.reaches_both_ends;
    if (axis.rejection.empty() && match.pairing.shows_motion) ++matched_all_round;
    if (layout.has_slopes && axis.column.is_known()) {
      const Sinogram slopes = sinogram_of(bands, &Bands::slopes, band, usable.first_turn, shifts, kept);
      const Estimate leans[]{
          match.axis.is_known() ? measure_lean(match, edges, slopes) : Estimate(),
          moments && !has_opposites ? moments->lean(slopes, phases, axis.column.value) : Estimate()};
      const Estimate lean = weighted_mean(leans);
      axis.slope = {std::tan(layout.axis.tilt * one_degree) + lean.value / bin, lean.error / bin};
    }
    axis.column = {bands.to_detector(origin + axis.column.value), axis.column.error * bin};
    if (match.correlation <= best_correlation) continue;
    best_correlation = match.correlation;
    analysis.curve = match.curve;
    for (Curve::Point& point : analysis.curve) point.x = bands.to_detector(origin + point.x);
  }
  // A sample that tapers leaves air beside some rows only. Where most have it, those that do not cannot be
  // trusted more.
  if (!air_levels.empty()) analysis.air = quantile_of(air_levels, 0.5);
  analysis.brightest = quantile_of(brightest, 0.25);
  analysis.angle_factor = span.factor(2 * matched_all_round > layout.rows.size());
  analysis.has_changed = change.has_changed();
  return analysis;
}

std::vector<double> match_scores(const Bands& bands, const ViewChoice& choice, const UsableViews& usable,
                                 std::span<const double> shifts) {
  const std::vector<double> phases = phases_of(choice, usable.first_turn);
  std::vector<double> scores(bands.layout().rows.size());
  for (std::size_t band = 0; band < scores.size() && phases.size() >= least_views; ++band) {
    Range kept;
    scores[band] = best_match_score(
        edge_pyramid(sinogram_of(bands, &Bands::values, band, usable.first_turn, shifts, kept)), phases);
  }
  return scores;
}

Bytes analysis_bytes(const Bands::Layout& layout) {
  constexpr std::size_t sinograms = 8;
  constexpr Bytes for_trial_spans = 512_KiB;
  return sinograms * layout.shape.angles * layout.columns() * sizeof(float) + for_trial_spans;
}

}  // namespace sinoflow::methods
