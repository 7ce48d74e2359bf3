// A view is the mirror image, about the axis, of the one half a turn later.
#pragma once

#include <utility>

#include "methods/centre/survey/line_match.hpp"
#include "methods/centre/survey/sinogram.hpp"

namespace sinoflow::methods {

/// Which blends of a sinogram's lines should be equal.
struct Pairing {
  /// Where the angles go well past half a turn: up to `most` views, and their opposites. Else the *seam*: one
  /// pair, in the middle of the gap or overlap between the two ends, each made from the `depth` views
  /// nearest.
  static Pairing opposite(std::span<const double> phases, std::size_t depth, std::size_t most);

  /// Up to `most` pairs like that of the seam, with as wide a gap, but from the two sides of an angle within
  /// the scan. They are known to match as they are, so they show what noise, shaking and the gap do to a
  /// match.
  static Pairing controls(std::span<const double> phases, std::size_t depth, std::size_t most);

  /// Of a sinogram of edges.
  std::vector<LinePair> lines(const Sinogram& edges) const;

  std::vector<std::pair<Blend, Blend>> pairs;
  bool is_mirrored = true;
  bool is_seam = true;
  /// Its pairs lie so far apart that their mean is what stands still, which is then left out.
  bool shows_motion = false;
};

/// What the `controls` lead one to expect. Views can change much faster near a seam than elsewhere, as where
/// a plate is seen edge on.
double usual_misfit(std::span<const LinePair> controls, bool is_for_seam);

/// Between the lag of a mirrored pair and the column of the axis.
inline double axis_of_lag(double lag, std::size_t columns) {
  return (static_cast<double>(columns - 1) - lag) / 2;
}
inline double lag_of_axis(double axis, std::size_t columns) {
  return static_cast<double>(columns - 1) - 2 * axis;
}

/// The usual distance between neighbouring views.
double usual_step(std::span<const double> phases);

double distance_to_nearest(std::span<const double> phases, double phase);
std::vector<double> stretched(std::span<const double> phases, double factor);

}  // namespace sinoflow::methods
