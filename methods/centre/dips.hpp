#pragma once

#include <span>
#include <vector>

namespace sinoflow::methods {

/// A local minimum of a curve.
struct Dip {
  double place;
  /// The least that one must climb from it to reach a lower point or an end of the curve.
  double prominence;
  /// The nearest points on either side that are at least half that much higher.
  double left;
  double right;
};

/// From left to right, with indices as places. A level floor is one dip, at its first point.
std::vector<Dip> dips_of(std::span<const double> curve);

/// Of the one through three values a step apart, in steps from the second.
inline double vertex_of_parabola(double before, double middle, double after) {
  return (before - after) / (2 * (before - 2 * middle + after));
}

}  // namespace sinoflow::methods
