#include "methods/centre/vo_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/centre/dips.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::methods {
namespace {

/// Scoring the whole width takes a time in proportion to the angles times the square of the columns.
constexpr double overview_work = 8e7;
constexpr double least_overview_columns = 128;

// In the logarithm of the score. True axes have been seen with 0.85 and more, and other dips with up to 0.41.
constexpr double convincing_prominence = 0.7;
constexpr double notable_prominence = 0.5;
constexpr double least_advantage = 3;

struct Best {
  double axis;
  /// The score may go on falling outside the candidates.
  bool is_at_end;
  /// The logarithm of each candidate's score.
  std::vector<Curve::Point> curve;
};

Best best_of(const Candidates& candidates, AxisScorer& scorer) {
  const std::vector<double> axes = candidates.all();
  const std::vector<double> scores = scorer.scores(axes);
  const auto index = static_cast<std::size_t>(std::ranges::min_element(scores) - scores.begin());
  Best best{axes[index], index == 0 || index + 1 == axes.size()};
  for (std::size_t k = 0; k < axes.size(); ++k) best.curve.push_back({axes[k], std::log(scores[k])});
  return best;
}

/// The position that lies at `position` in bins of `from` columns, in bins of `to` columns.
double rebinned(double position, std::size_t from, std::size_t to) {
  return (position + 0.5) * static_cast<double>(from) / static_cast<double>(to) - 0.5;
}

/// The dips in the middle 80% of the width, in the columns of the coarse search.
std::vector<Dip> survey(const VoSearch& search, AxisScorer& scorer, std::vector<Curve::Point>& overview) {
  const Scale scale = search.overview_scale();
  const std::size_t width = search.columns / scale.columns.bin;
  const Candidates everywhere{0, static_cast<double>(width - 1), 0.5};
  scorer.set_scale(scale);
  std::vector<double> curve = scorer.scores(everywhere.all());
  for (double& score : curve) score = std::log(score);
  for (std::size_t k = 0; k < curve.size(); ++k)
    overview.push_back({rebinned(static_cast<double>(k) * everywhere.step, scale.columns.bin, 1), curve[k]});

  const auto coarse = [&](double index) {
    return rebinned(index * everywhere.step, scale.columns.bin, search.column_bin);
  };
  std::vector<Dip> dips;
  for (const Dip& dip : dips_of(curve)) {
    if (std::abs(dip.place * everywhere.step / everywhere.last - 0.5) > 0.4) continue;
    // Binning may have moved the dip by as much as a step.
    dips.push_back({coarse(dip.place), dip.prominence, coarse(dip.left - 1), coarse(dip.right + 1)});
  }
  return dips;
}

double prominence_at(const Best& best, std::span<const Dip> dips) {
  double prominence = 0;
  for (const Dip& dip : dips) {
    const bool is_inside = dip.left <= best.axis && best.axis <= dip.right;
    if (is_inside && !best.is_at_end) prominence = std::max(prominence, dip.prominence);
  }
  return prominence;
}

struct Alternative {
  double axis;
  double prominence;
};

/// The lowest score is not at the axis where that is outside the range, or where the score falls off towards
/// an edge of the detector. The axis is then at a dip that is much more prominent.
std::optional<Alternative> alternative_of(const Best& best, std::span<const Dip> dips, const VoSearch& search,
                                          AxisScorer& scorer) {
  const auto deepest = std::ranges::max_element(dips, {}, &Dip::prominence);
  if (deepest == dips.end() ||
      deepest->prominence < std::max(notable_prominence, least_advantage * prominence_at(best, dips))) {
    return std::nullopt;
  }
  const double uncertainty =
      static_cast<double>(search.overview_scale().columns.bin) / static_cast<double>(search.column_bin);
  const Candidates nearby{std::max(0.0, std::floor(deepest->place - uncertainty)),
                          deepest->place + uncertainty, search.coarse.step};
  const double axis = best_of(nearby, scorer).axis;
  if (axis == best.axis) return std::nullopt;
  return Alternative{axis, deepest->prominence};
}

SearchOutcome search_coarsely(const VoSearch& search, AxisScorer& scorer) {
  const auto column = [&](double axis) {
    return axis * static_cast<double>(search.column_bin) + search.coarse_origin;
  };
  SearchOutcome outcome;
  const std::vector<Dip> dips = survey(search, scorer, outcome.overview);
  scorer.set_scale(search.coarse_scale());
  const Best best = best_of(search.coarse, scorer);
  const std::optional<Alternative> alternative = alternative_of(best, dips, search, scorer);

  outcome.axis = column(best.axis);
  if (alternative && alternative->prominence >= convincing_prominence) {
    outcome.axis = column(alternative->axis);
    outcome.warning = fmt::format(
        "the coarse search found column {}, but the whole width shows a much clearer axis near "
        "column {}, which is used instead",
        column(best.axis), outcome.axis);
  } else if (alternative) {
    outcome.warning = fmt::format(
        "the coarse search found column {}, which is used, but the axis may be near column {}; "
        "check the slices, and move smin and smax if they are blurred",
        outcome.axis, column(alternative->axis));
  } else if (best.is_at_end) {
    outcome.warning = fmt::format(
        "the best axis of the coarse search, column {}, is at an end of its range ({} to {}); "
        "check the slices, and widen smin and smax if they are blurred",
        outcome.axis, column(search.coarse.first), column(search.coarse.last));
  }
  return outcome;
}

}  // namespace

std::vector<double> Candidates::all() const {
  std::vector<double> axes(static_cast<std::size_t>(std::ceil((last - first) / step - 1e-9)) + 1);
  for (std::size_t k = 0; k < axes.size(); ++k) axes[k] = first + static_cast<double>(k) * step;
  return axes;
}

// Wider bins of columns leave the dip at the axis as prominent as it was. Wider bins of angles would not.
Scale VoSearch::overview_scale() const {
  const std::size_t rows = angles / angle_bin;
  const double most_columns =
      std::max(least_overview_columns, std::sqrt(overview_work / static_cast<double>(rows)));
  Scale scale = coarse_scale();
  scale.columns.bin = std::max(column_bin, divide_up(columns, static_cast<std::size_t>(most_columns)));
  return scale;
}

SearchOutcome VoSearch::run(AxisScorer& scorer) const {
  SearchOutcome outcome = search_coarsely(*this, scorer);
  const double middle = std::clamp(outcome.axis, fine_radius, static_cast<double>(columns - 1) - fine_radius);
  scorer.set_scale(fine_scale());
  Best best = best_of({middle - fine_radius, middle + fine_radius, fine_step}, scorer);
  outcome.axis = best.axis;
  outcome.close_up = std::move(best.curve);
  return outcome;
}

}  // namespace sinoflow::methods
