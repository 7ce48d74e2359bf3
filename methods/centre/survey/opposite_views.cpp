#include "methods/centre/survey/opposite_views.hpp"

#include <algorithm>
#include <cmath>

#include "methods/centre/dips.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t least_level_columns = 20;
/// The search of all lags takes a time in proportion to the square of the columns.
constexpr std::size_t most_searched_columns = 320;
constexpr std::size_t least_telling_columns = 40;
constexpr std::size_t most_pairs = 48;
constexpr std::size_t most_searched_pairs = 24;
constexpr std::size_t control_pairs = 16;

/// More views at a seam mean less noise and less effect of shaking, but only coarse edges move little enough.
std::vector<std::size_t> depths_for(std::span<const double> phases) {
  std::vector<std::size_t> depths{2};
  if (!Pairing::opposite(phases, 2, most_pairs).is_seam) return depths;
  while (depths.back() < 16 && 12 * depths.back() <= phases.size()) depths.push_back(2 * depths.back());
  return depths;
}

struct Peak {
  double score = -HUGE_VAL;
  double axis = 0;
  std::size_t level = 0;
  std::optional<double> rival;
  std::vector<Curve::Point> curve;
};

Peak highest_peak(const Sinogram& edges, std::size_t level, const Pairing& pairing, ColumnRange preferred) {
  // Half a turn about an axis near an edge would show next to nothing.
  const std::size_t least_overlap = pairing.is_seam ? edges.columns / 4 : 5;
  const std::size_t most = edges.columns - least_overlap;
  std::vector<double> depths = scores_of_lags(pairing.lines(edges), most, pairing.is_seam);
  const auto axis_at = [&](double index) {
    return from_level(axis_of_lag(index - static_cast<double>(most), edges.columns), level);
  };
  Peak peak{.level = level};
  for (std::size_t index = depths.size(); index-- > 0;)
    peak.curve.push_back({axis_at(static_cast<double>(index)), depths[index]});
  for (double& depth : depths) depth = -depth;
  std::vector<Dip> dips = dips_of(depths);
  const auto score_of = [&](const Dip& dip) { return -depths[static_cast<std::size_t>(dip.place)]; };
  std::ranges::stable_sort(dips, std::greater(), score_of);
  if (dips.empty()) return peak;
  const Dip highest = dips.front();
  std::erase_if(dips, [&](const Dip& dip) {
    return dip.place != highest.place && (score_of(dip) < score_of(highest) - 0.05 || dip.prominence < 0.2);
  });
  const auto is_elsewhere = [&](const Dip& dip) {
    return axis_at(dip.place) < preferred.first || axis_at(dip.place) > preferred.last;
  };
  if (!std::ranges::all_of(dips, is_elsewhere)) std::erase_if(dips, is_elsewhere);
  peak.score = score_of(dips.front());
  peak.axis = axis_at(dips.front().place);
  if (dips.size() > 1) peak.rival = axis_at(dips[1].place);
  return peak;
}

/// The mean square of the lags that the pairs would each choose, as seen from `lag`.
double scatter_of(std::span<const LinePair> pairs, double lag) {
  const double stiffness = stiffness_of(pairs, lag) / static_cast<double>(pairs.size());
  if (!(stiffness > 0)) return HUGE_VAL;
  double squares = 0;
  for (const LinePair& pair : pairs) squares += std::pow(misfit_of(pair, lag).pull / stiffness, 2);
  return squares / static_cast<double>(pairs.size());
}

/// A match's misfit beyond what its controls lead one to expect.
struct Excess {
  double value = 0;
  double of_controls = 0;
};

/// Stripes spoil fine edges and a drifting beam coarse ones, but wrong angles spoil all. Noisy levels tell
/// nothing.
double unexplained_in(std::vector<Excess> excesses) {
  if (excesses.empty()) return 0;
  const double quiet = std::max(0.12, std::ranges::min(excesses, {}, &Excess::of_controls).of_controls);
  std::erase_if(excesses, [&](const Excess& excess) { return excess.of_controls > quiet; });
  return std::ranges::min(excesses, {}, &Excess::value).value;
}

/// Of those that at least half of the others bear out. Fine edges can lock onto their neighbours.
MirrorMatch most_exact(const std::vector<MirrorMatch>& matches) {
  MirrorMatch chosen;
  for (const MirrorMatch& match : matches) {
    const auto agreeing = std::ranges::count_if(matches, [&](const MirrorMatch& other) {
      return std::abs(other.axis.value - match.axis.value) <
             3 * std::hypot(other.axis.error, match.axis.error);
    });
    if (2 * agreeing > std::ssize(matches) && match.axis.error < chosen.axis.error) chosen = match;
  }
  if (chosen.axis.is_known() || matches.empty()) return chosen;
  return std::ranges::max(matches, {}, &MirrorMatch::correlation);
}

/// On one level. Its error is the larger of what its own misfit implies, and what other pairs have shown.
std::pair<MirrorMatch, Excess> refine(const Sinogram& edges, std::size_t level, const Pairing& pairing,
                                      const Pairing& controls, double start) {
  const std::vector<LinePair> lines = pairing.lines(edges);
  const std::optional<double> lag = refine_lag(lines, lag_of_axis(on_level(start, level), edges.columns));
  if (!lag) return {};
  const Misfit misfit = misfit_of(lines, *lag);
  const double stiffness = stiffness_of(lines, *lag);
  if (!(stiffness > 0)) return {};
  MirrorMatch match{.correlation = 1 - misfit.share(), .level = level};
  double variance = misfit.pull_variance / (stiffness * stiffness);
  const std::vector<LinePair> known = controls.lines(edges);
  if (!pairing.is_seam) {
    variance = std::max(variance, scatter_of(lines, *lag) / static_cast<double>(lines.size() - 1));
  } else if (!known.empty()) {
    variance = std::max(variance, scatter_of(known, 0));
  }
  // The edges of one seam that do not match pull it one way, and not at random.
  if (pairing.is_seam) variance /= std::pow(std::max(match.correlation, 0.1), 2);
  // What interpolation and the lines' ends leave.
  constexpr double least_error = 0.03;
  match.axis = {from_level(axis_of_lag(*lag, edges.columns), level),
                std::ldexp(std::hypot(std::sqrt(variance) / 2, least_error), static_cast<int>(level))};
  // One seam strays further from the usual than the mean of many pairs does.
  const double usual = usual_misfit(known, pairing.is_seam);
  return {match, {misfit.share() - (pairing.is_seam ? 2 : 1) * usual, usual}};
}

}  // namespace

EdgePyramid edge_pyramid(const Sinogram& sinogram) {
  EdgePyramid pyramid{sinogram.edges()};
  for (Sinogram level = sinogram.halved(); level.columns >= least_level_columns; level = level.halved())
    pyramid.push_back(level.edges());
  return pyramid;
}

std::size_t level_within(const EdgePyramid& pyramid, std::size_t columns) {
  std::size_t level = 0;
  while (level + 1 < pyramid.size() && pyramid[level].columns > columns) ++level;
  return level;
}

double best_match_score(const EdgePyramid& edges, std::span<const double> phases) {
  const std::size_t level = level_within(edges, most_searched_columns);
  return std::max(
      0.0, highest_peak(edges[level], level, Pairing::opposite(phases, 2, most_searched_pairs), {}).score);
}

MirrorMatch match_opposite_views(const EdgePyramid& edges, std::span<const double> phases,
                                 ColumnRange preferred) {
  const std::vector<std::size_t> depths = depths_for(phases);
  Peak best;
  for (const std::size_t depth : depths) {
    const Pairing pairing = Pairing::opposite(phases, depth, most_searched_pairs);
    for (std::size_t level = 0; level < edges.size(); ++level) {
      if (edges[level].columns > most_searched_columns) continue;
      Peak peak = highest_peak(edges[level], level, pairing, preferred);
      if (peak.score > best.score) best = std::move(peak);
    }
  }
  std::vector<MirrorMatch> matches;
  std::vector<Excess> excesses;
  for (const std::size_t depth : std::isfinite(best.score) ? depths : std::vector<std::size_t>()) {
    const Pairing pairing = Pairing::opposite(phases, depth, most_pairs);
    Pairing controls = Pairing::controls(phases, depth, control_pairs);
    controls.shows_motion = pairing.shows_motion;
    double start = best.axis;
    for (std::size_t level = std::min(best.level + 2, edges.size()); level-- > 0;) {
      auto [match, excess] = refine(edges[level], level, pairing, controls, start);
      // The coarsest edges match whatever the angles.
      if (match.axis.is_known() && level <= level_within(edges, 2 * least_telling_columns) && depth <= 4)
        excesses.push_back(excess);
      if (match.correlation < (pairing.is_seam ? 0.5 : 0.25)) {
        if (level <= best.level) break;  // Finer edges would match even less.
        continue;
      }
      if (level <= best.level) start = match.axis.value;
      match.pairing = pairing;
      matches.push_back(std::move(match));
    }
  }
  MirrorMatch chosen = most_exact(matches);
  for (const MirrorMatch& match : matches) {
    if (chosen.axis.is_known() &&
        match.pairing.pairs.front().first.weights.size() == chosen.pairing.pairs.front().first.weights.size())
      chosen.level = std::min(chosen.level, match.level);
  }
  chosen.unexplained = unexplained_in(excesses);
  chosen.rival = best.rival;
  chosen.curve = std::move(best.curve);
  return chosen;
}

}  // namespace sinoflow::methods
