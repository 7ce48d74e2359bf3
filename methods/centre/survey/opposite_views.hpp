#pragma once

#include <optional>
#include <string>

#include "methods/centre/survey/pairing.hpp"
#include "methods/centre/survey/statistics.hpp"
#include "runtime/method/reporter.hpp"

namespace sinoflow::methods {

/// A sinogram's edges at its own size, at half of it, and so on.
using EdgePyramid = std::vector<Sinogram>;
EdgePyramid edge_pyramid(const Sinogram& sinogram);
/// The finest level that has no more than so many columns, or else the coarsest.
std::size_t level_within(const EdgePyramid& pyramid, std::size_t columns);

/// From a column of the sinogram to one of a level, and back.
inline double on_level(double column, std::size_t level) {
  return std::ldexp(column + 0.5, -static_cast<int>(level)) - 0.5;
}
inline double from_level(double column, std::size_t level) {
  return std::ldexp(column + 0.5, static_cast<int>(level)) - 0.5;
}

/// The axis about which opposite views of one sinogram are mirror images. Columns are the sinogram's.
struct MirrorMatch {
  /// Not known where nothing matches.
  Estimate axis;
  /// Of the views and their opposites.
  double correlation = 0;
  /// What that lacks of 1 beyond what noise and the gap account for, on the level where this is least.
  double unexplained = 0;
  /// Another column, far from the axis, about which they match nearly as well.
  std::optional<double> rival;
  /// The score against the column.
  std::vector<Curve::Point> curve;
  /// What has given the most exact answer.
  Pairing pairing;
  /// The finest level on which that pairing matches.
  std::size_t level = 0;
};

/// Between two columns.
struct ColumnRange {
  double first = -HUGE_VAL;
  double last = HUGE_VAL;
};

/// It searches the whole width. Of two columns that match alike, one in `preferred` has no rival outside it.
MirrorMatch match_opposite_views(const EdgePyramid& edges, std::span<const double> phases,
                                 ColumnRange preferred);

/// Only the first step of that, on the finest level that it searches: about the correlation at the best
/// column.
double best_match_score(const EdgePyramid& edges, std::span<const double> phases);

}  // namespace sinoflow::methods
