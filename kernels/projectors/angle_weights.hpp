#pragma once

#include <vector>

#include "runtime/core/angles.hpp"

namespace sinoflow::inline kernels {

/// How some angles, in any order, cover a circle. All are in radians.
struct AngleCoverage {
  /// Each angle's share of the circle, with a mean of 1. An angle stands for the directions that are nearest
  /// to it, and angles that coincide share those. A missing wedge is spread over all: the two at its ends
  /// would draw streaks with it.
  std::vector<float> weights;
  double widest_gap = 0;
  double mean_gap = 0;
  /// The widest gap that is far wider than those around it, or 0.
  double missing_wedge = 0;
};

/// The circle is `period` long: half a turn, where opposite views count as the same. Angles that are closer
/// than `resolution` coincide. There is at least one, and all are finite.
AngleCoverage cover_circle(const Angles& angles, double period, double resolution);

}  // namespace sinoflow::inline kernels
