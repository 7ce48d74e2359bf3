#include "methods/centre/survey/lean.hpp"

#include <cmath>

namespace sinoflow::methods {
namespace {

/// On one level, whose column `axis` is.
Estimate fit_lean(std::span<const LinePair> values, std::span<const LinePair> of_lean,
                  std::span<const LinePair> of_drift, double axis) {
  const auto columns = std::ssize(values.front().first);
  const auto lag = std::lround(lag_of_axis(axis, values.front().first.size()));

  // The axis and a vertical drift between the two views are fitted too, so that they cannot pass for a lean.
  const auto for_each_column = [&](const auto& visit) {
    for (std::size_t pair = 0; pair < values.size(); ++pair) {
      const std::vector<float>& one = values[pair].first;
      const std::vector<float>& other = values[pair].second;
      for (std::ptrdiff_t x = 2 + std::max(0L, -lag); x < columns - 2 - std::max(0L, lag); ++x) {
        const std::ptrdiff_t y = x + lag;
        visit(LeastSquares::Terms{of_lean[pair].first[x] - of_lean[pair].second[y],
                                  of_drift[pair].first[x] + of_drift[pair].second[y],
                                  one[x + 1] - one[x - 1] + other[y + 1] - other[y - 1]},
              one[x] - other[y], of_lean[pair].first[x] + of_lean[pair].second[y]);
      }
    }
  };
  LeastSquares fit;
  double signal = 0;
  double noise = 0;
  double of_rise = 0;
  for_each_column([&](const LeastSquares::Terms& terms, double difference, double disagreement) {
    fit.add(terms, difference);
    signal += terms[0] * terms[0];
    of_rise += terms[1] * terms[1];
    noise += disagreement * disagreement;
  });
  const std::optional<LeastSquares::Terms> solution = fit.solve();
  const std::optional<LeastSquares::Terms> influence = fit.inverse_row(0);
  // Noise in the slopes shrinks the answer by this factor. Where it is most of them, the sample has no
  // structure along the axis.
  const double shrinking = 1 - noise / signal;
  if (!solution || !influence || !(shrinking > 0.3)) return {};
  double variance = 0;
  for_each_column([&](const LeastSquares::Terms& terms, double difference, double /*disagreement*/) {
    variance += std::pow(
        LeastSquares::dot(*influence, terms) * (difference - LeastSquares::dot(*solution, terms)), 2);
  });
  constexpr double correlated_columns = 4;
  // In rows, where the structure is. Real stages wobble by as much.
  constexpr double least_rise = 0.04;
  return {(*solution)[0] / shrinking, std::hypot(std::sqrt(correlated_columns * variance) / shrinking,
                                                 least_rise * std::sqrt(of_rise / signal)) +
                                          1e-6};
}

}  // namespace

Estimate measure_lean(const MirrorMatch& match, const EdgePyramid& edges, Sinogram slopes) {
  Sinogram levers = slopes;
  for (std::size_t index = 0; index < levers.lines(); ++index) {
    const std::span<float> line = levers.line(index);
    for (std::size_t x = 0; x < line.size(); ++x)
      line[x] *= static_cast<float>(static_cast<double>(x) - match.axis.value);
  }
  Estimate best;
  for (std::size_t level = 0; level < edges.size(); ++level) {
    if (level > 0) {
      levers = levers.halved();
      slopes = slopes.halved();
    }
    if (level < match.level) continue;
    const Estimate lean = fit_lean(match.pairing.lines(edges[level]), match.pairing.lines(levers.edges()),
                                   match.pairing.lines(slopes.edges()), on_level(match.axis.value, level));
    if (lean.error < best.error) best = lean;
  }
  return best;
}

}  // namespace sinoflow::methods
